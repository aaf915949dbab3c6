"""A force from PyTorch, CuPy, JAX or NumPy acts on a liquid, and no atom leaves the device.

The potential is A cos(k x), along each axis. The script prints what a step costs with and without it, and how well the
total energy is kept.

    python device_force.py torch --cells 10
"""

import argparse
import importlib
import math
import time
from collections.abc import Callable
from typing import Any

import mdrun

AMPLITUDE = 0.5
Force = Callable[[int], Any]


def with_autograd(x: mdrun.DeviceArray, k: float) -> Force:
    torch = importlib.import_module("torch")

    def force(step: int) -> Any:
        positions = torch.from_dlpack(x).requires_grad_()
        energy = AMPLITUDE * torch.cos(k * positions).sum()
        return -torch.autograd.grad(energy, positions)[0], energy.detach()

    return force


def by_hand(name: str) -> Callable[[mdrun.DeviceArray, float], Force]:
    def make(x: mdrun.DeviceArray, k: float) -> Force:
        library = importlib.import_module(name)

        def force(step: int) -> Any:
            phase = k * library.from_dlpack(x)
            return AMPLITUDE * k * library.sin(phase), AMPLITUDE * library.cos(phase).sum()

        return force

    return make


def with_jax(x: mdrun.DeviceArray, k: float) -> Force:
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)  # or it would copy the positions into floats

    def compiled(*columns: Any) -> Any:
        energy, gradient = jax.value_and_grad(lambda r: AMPLITUDE * jax.numpy.cos(k * r).sum())(
            jax.numpy.stack(columns, axis=1)
        )
        return -gradient, energy

    fast = jax.jit(compiled)
    return lambda step: fast(*(jax.dlpack.from_dlpack(x.column(d)) for d in range(3)))


FORCES = {name: by_hand(name) for name in ("torch", "cupy", "numpy")} | {"autograd": with_autograd, "jax": with_jax}


def microseconds_a_step(lmp: mdrun.lammps, steps: int) -> float:
    lmp.command(f"run {steps // 10}")
    began = time.perf_counter()
    lmp.command(f"run {steps}")
    return 1e6 * (time.perf_counter() - began) / steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", choices=FORCES)
    parser.add_argument("--cells", type=int, default=10, help="along each edge; a cell has four atoms")
    parser.add_argument("--steps", type=int, default=900)
    options = parser.parse_args()
    device = "cpu" if options.library == "numpy" else "auto"
    with mdrun.lammps(cmdargs=["-log", "none", "-screen", "none", "--device", device]) as lmp:
        lmp.commands_string(f"""
            lattice fcc 0.8442
            region box block 0 {options.cells} 0 {options.cells} 0 {options.cells}
            create_box 1 box
            create_atoms 1 box
            mass 1 1
            velocity all create 1.44 87287 loop geom
            pair_style lj/cut 2.5
            pair_coeff * * 1 1
            pair_modify shift yes
            fix move all nve
        """)
        without = microseconds_a_step(lmp, options.steps)
        lmp.command("fix field all external pf/callback 1 1")
        lmp.device.set_callback("field", FORCES[options.library](lmp.device["x"], 2 * math.pi / lmp.get_thermo("lx")))
        lmp.command("run 0")
        first = lmp.get_thermo("etotal")
        with_force = microseconds_a_step(lmp, options.steps)
        print(f"{options.library}, {lmp.get_natoms()} atoms on {lmp.extract_global('device')}")
        print(f"us a step: {without:.1f} without the force, {with_force:.1f} with it")
        print(f"For each atom: energy of the field {lmp.eval('f_field/atoms'):.5f}, ", end="")
        print(f"change of the total {lmp.get_thermo('etotal') - first:.5f}")


if __name__ == "__main__":
    main()
