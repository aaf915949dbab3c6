"""libmdrun.so, through tests/client.c, on either device. unit/test_library.c has the calls themselves."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from harness import BINARY, DEVICE, MPIRUN, ROOT, execute
from interpose import preload

CLIENT = BINARY.parent / "tests" / "client"
DOUBLE = ["--precision", "double"]
ALONE = ["env", "OMPI_MCA_ess_singleton_isolated=1", "OMPI_MCA_orte_create_session_dirs=0"]  # as src/main.c has it
OK, FAILED, BROKEN, STRANDED = range(4)
on_ranks = pytest.mark.parametrize("ranks", [1, 2])

# A liquid below a vacuum. Atom 257 is alone up there, at rest.
SLAB = """
boundary p p f
lattice fcc 0.8442
region box block 0 4 0 4 -4 12
create_box 1 box
region slab block 0 4 0 4 0 3.9
create_atoms 1 region slab
mass 1 1
velocity all create 1.0 87287 loop geom
create_atoms 1 single 1 1 19.9 units box
group lone id 257
pair_style lj/cut 2.5
pair_coeff * * 1 1
"""
NVE, NVT = "fix move all nve\n", "fix move all nvt temp 1 1 0.5\n"
NPT = "fix move all npt temp 1 1 0.5 x 0 0 5 y 0 0 5\n"
UNCHECKED = "neigh_modify every 20 delay 0 check no\n"
THROW = "velocity lone set 0 0 10 units box\n"


def write(name, columns="xu yu zu vx vy vz"):
    return f"write_dump all custom {name} id {columns} modify sort id format float %.17g\n"


def start(folder, instances, ranks=1, before=(), options=()):
    """Runs the calls of each instance, with the instances side by side."""
    if not CLIENT.exists():
        pytest.skip("`make test` builds the client")
    for name, calls in instances.items():
        (folder / name).write_text("\f".join(calls))
    launcher = [*MPIRUN, "-np", ranks] if ranks > 1 else ALONE
    return execute([*launcher, *before, CLIENT, *instances, "--", "--device", DEVICE, *options], folder)


def answers(folder, name, rank=0):
    return [(int(line[0]), line[2:]) for line in (folder / f"{name}.{rank}").read_text().splitlines()]


def use(folder, ranks=1, before=(), options=(), **instances):
    """A call is a text, which must succeed, or a text with a pattern for its error, and perhaps the status."""
    texts = {name: [call if isinstance(call, str) else call[0] for call in calls] for name, calls in instances.items()}
    run = start(folder, texts, ranks, before, options)
    assert run.status == 0, run.err
    for name, calls in instances.items():
        got = answers(folder, name)
        assert all(answers(folder, name, rank) == got for rank in range(ranks))
        for call, (status, message) in zip([*(call for call in calls if call != "!"), "closing"], got, strict=True):
            _, pattern, expected = (call, "", OK) if isinstance(call, str) else (*call, FAILED)[:3]
            assert status == expected and re.search(pattern, message), (call, message)


def with_faults(folder, **settings):
    if "libasan" in execute(["ldd", BINARY], folder).out:
        pytest.skip("faults.c and AddressSanitizer both replace calloc")
    return preload("faults", folder, **settings)


def same(folder, first, second):
    return (folder / first).read_text() == (folder / second).read_text()


def atoms(path):
    return np.loadtxt(path, skiprows=9)


def printed(folder, name):
    lines = (folder / f"{name}.log").read_text().splitlines()
    return [[float(word) for word in line.split()[1:]] for line in lines if line.startswith("RESULT")]


def test_only_the_calls_of_the_header_are_exported():
    if not CLIENT.exists():
        pytest.skip("`make test` builds the library")
    declared = re.findall(r"^\w+ (mdrun_\w+)\(", (ROOT / "src" / "mdrun.h").read_text(), re.MULTILINE)
    exported = execute(["nm", "-D", "--defined-only", "-j", BINARY.parent / "libmdrun.so"], ROOT).out.split()
    assert sorted(exported) == sorted(declared)
    used = execute(["nm", "-u", "-j", BINARY.parent / "src" / "main.o"], ROOT).out.split()
    assert "mdrun_main" in used and not [name for name in used if name.startswith("md_")]
    assert "libmdrun" not in execute(["ldd", BINARY], ROOT).out


def test_the_unit_tests_on_two_ranks(tmp_path):
    program = BINARY.parent / "tests" / "unit" / "test_library"
    if not program.exists() or DEVICE != "cpu":
        pytest.skip("`make test` builds the unit tests, which run on the CPU")
    run = execute([*MPIRUN, "-np", 2, program], tmp_path)
    assert run.status == 0, run.out + run.err


def busy(name, fix):
    return [
        f"{SLAB}{fix}dump text all custom 10 {name}.dump id x y z vx\ndump_modify text format float %.17g\n"
        f"dump binary all h5md 5 {name}.h5md position velocity\nrestart 100 {name}.*.restart\nthermo 50\nrun 500",
        f"clear\nread_restart {name}.400.restart\n{fix}run 50\n{write(name + '.resumed')}",
        f'rerun {name}.h5md dump x y z vx vy vz\n{write(name + ".last")}print "RESULT $(pe:%.17g)"',
    ]


@on_ranks
def test_instances_side_by_side_give_the_bits_of_each_alone(tmp_path, ranks):
    fixes = {"a": NVE, "b": NVT}
    for name, fix in fixes.items():
        use(tmp_path, ranks, **{f"{name}1": busy(f"{name}1", fix)})
    use(tmp_path, ranks, **{f"{name}2": busy(f"{name}2", fix) for name, fix in fixes.items()})
    for name in fixes:
        assert all(same(tmp_path, f"{name}1.{kind}", f"{name}2.{kind}") for kind in ("dump", "resumed", "last"))
        assert printed(tmp_path, f"{name}1") == printed(tmp_path, f"{name}2") != []
    assert not same(tmp_path, "a2.last", "b2.last")


def goes_on_as_from_a_restart(folder, ranks, settings, calls):
    """After the calls an instance must hold nothing that a restart file lacks."""
    rest = f"run 50\n{write('{0}.end')}"
    use(folder, ranks, hurt=[SLAB + settings, *calls, "write_restart hurt.restart\n" + rest.format("hurt")])
    use(folder, ranks, fresh=[f"read_restart hurt.restart\n{settings}" + rest.format("fresh")])
    assert len(atoms(folder / "hurt.end")) >= 256 and same(folder, "hurt.end", "fresh.end")


@on_ranks
@pytest.mark.parametrize("settings", [NVE + UNCHECKED, NVE, NVT, NPT], ids=["unchecked", "nve", "nvt", "npt"])
def test_a_lost_atom_leaves_the_positions_of_its_step(tmp_path, ranks, settings):
    lost = ("run 1000", r"atom 257: lost atom")
    look = f'print "RESULT $(step) $(atoms)"\n{write("lone", "type z")}delete_atoms group lone\n' + write(
        "at", "xu yu zu"
    )
    goes_on_as_from_a_restart(tmp_path, ranks, settings, [THROW, lost, ("run 1", "lost atom"), look])
    [[step, count]] = printed(tmp_path, "hurt")
    assert answers(tmp_path, "hurt")[2][1].startswith(f"Step {step:.0f}, ") and count == 257
    assert atoms(tmp_path / "lone")[-1, 1] == 1 and atoms(tmp_path / "lone")[-1, 2] > 12 * (4 / 0.8442) ** (1 / 3)
    spare = f"{SLAB}{settings}{THROW}thermo_modify lost ignore\nrun {step:.0f}\n" + write("spared.at", "xu yu zu")
    use(tmp_path, ranks, spared=[spare])
    np.testing.assert_allclose(atoms(tmp_path / "at"), atoms(tmp_path / "spared.at"), rtol=0, atol=1e-12)


@on_ranks
@pytest.mark.parametrize("settings", [NVE + UNCHECKED, NVE, NPT], ids=["unchecked", "nve", "npt"])
def test_a_fault_between_rebuilds(tmp_path, ranks, settings):
    wall = f"{THROW}fix wall lone wall/harmonic zhi 20.1 1e-9 1 0.1 units box"
    calls = [wall, ("run 1000", "atom 257: it is on or behind"), "unfix wall\ndelete_atoms group lone"]
    goes_on_as_from_a_restart(tmp_path, ranks, settings, calls)
    assert np.abs(atoms(tmp_path / "hurt.end")[:, 4:]).max() < 6


@on_ranks
def test_an_atom_that_is_not_finite_can_be_deleted(tmp_path, ranks):
    twin = "create_atoms 1 single 1 1 19.9 units box\ngroup lone id 258"
    calls = [twin, ("run 10", "not finite"), ("minimize 0 0 5 5", "not finite"), "delete_atoms group lone"]
    goes_on_as_from_a_restart(tmp_path, ranks, NVE, calls)


@on_ranks
def test_a_file_that_fails_stops_all_ranks_on_its_step(tmp_path, ranks):
    failing = ["dump bad all atom 10 nowhere/*.dump\ndump_modify bad delay 30", ("run 100", "nowhere/30.dump")]
    hurt = [SLAB + NVT, *failing, ("run 10", "undump it"), "undump bad\nrun 100 upto\n" + write("hurt.end")]
    use(tmp_path, ranks, hurt=hurt, spared=[f"{SLAB}{NVT}run 30\nrun 70\n" + write("spared.end")], options=DOUBLE)
    assert "ERROR: " in (tmp_path / "hurt.log").read_text()
    np.testing.assert_allclose(atoms(tmp_path / "hurt.end"), atoms(tmp_path / "spared.end"), rtol=0, atol=1e-10)


@pytest.mark.parametrize("transport", ["auto", "staged"])
def test_a_rank_that_waits_for_ghosts_learns_of_the_error(tmp_path, transport):
    """Rank 0 fails as it plans a step, and rank 1 goes on to exchange ghosts with no collective on its way."""
    failing = ["fix full all print 70 text file kept screen no\nshell mv kept lost", ("run 1000", "No space")]
    calls = [f"{SLAB}{NVE}{UNCHECKED}run 1", *failing, ("unfix full", "kept"), "run 30\n" + write("end")]
    faulty = with_faults(tmp_path, FAULT_RANK=0, FAULT_KIND="write", FAULT_FILE="lost")
    use(tmp_path, 2, faulty, ["--transport", transport], hurt=calls)
    assert len(atoms(tmp_path / "end")) == 257 and np.abs(atoms(tmp_path / "end")[:, 4:]).max() < 6


@on_ranks
def test_averages_and_adapted_coefficients_start_over(tmp_path, ranks):
    fixes = """
    variable step equal step
    variable half equal 0.5
    fix mean all ave/time 1 2 2 v_step ave running
    fix all all vector 1 v_step
    fix product all ave/correlate 1 1 1 v_step ave running
    run 0
    print "RESULT $(pe:%.17g)"
    fix weaker all adapt 0 pair lj/cut epsilon * * v_half scale yes reset yes
    write_dump all custom first id x y z modify format float %.17g
    """
    again = """
    unfix weaker
    delete_atoms group lone
    run 10
    print "RESULT $(f_mean) $(ave(f_all)) $(f_product[1][3])"
    read_dump first 0 x y z
    run 0
    print "RESULT $(pe*atoms/257:%.17g)"
    """
    use(tmp_path, ranks, a=[SLAB + NVE + UNCHECKED + THROW + fixes, ("run 1000", "Step 20"), again], options=DOUBLE)
    before, averages, after = printed(tmp_path, "a")
    assert averages == pytest.approx([25.5, 25, np.mean(np.arange(20, 31) ** 2)])
    assert after == pytest.approx(before, rel=1e-12)


BAD_COMMANDS = [
    "nonsense",
    "fix f all print 1 text file nowhere/f",
    "fix f all ave/time 1 1 1 c_thermo_temp file nowhere/f",
    "fix f all nvt temp 1 1 0.5 nonsense",
    "fix f all spring/self 1 nonsense",
    "compute c all msd nonsense",
    "dump d all custom 1 d nonsense",
    "write_dump all atom nowhere/d",
    "write_dump all h5md nowhere/d position",
    "write_data nowhere/d",
    "write_restart nowhere/r",
    "read_data missing add append",
    "read_dump missing 0 x y z",
    "rerun missing dump x y z",
    "include missing",
    "log nowhere/log",
    "region r block 0 1 nonsense",
    "group g region missing",
    "group g delete",
    "change_box all x scale 2 y final 1 0",
    "print $(ke(all)+c_thermo_temp+v_missing)",
    "print text file nowhere/p",
    "variable bad atom 1/(id-257)\ndisplace_atoms all move v_bad 0 0",
    "fix f all addforce v_missing 0 0\nminimize 0 0 5 5",
]


@on_ranks
def test_a_command_that_fails_leaves_nothing_behind(tmp_path, ranks):
    rest = "unfix f\nregion r block 0 1 0 1 0 1\ncompute c all msd\nfix f all momentum 1000 linear 1 1 1\nrun 20\n"
    hurt = [SLAB + NVE, *((command, "") for command in BAD_COMMANDS), rest + write("hurt.end")]
    use(tmp_path, ranks, hurt=hurt, spared=[f"{SLAB}{NVE}run 20\n" + write("spared.end")], options=DOUBLE)
    np.testing.assert_allclose(atoms(tmp_path / "hurt.end"), atoms(tmp_path / "spared.end"), rtol=0, atol=1e-12)


@on_ranks
def test_a_system_that_is_half_read_needs_clear(tmp_path, ranks):
    (tmp_path / "short.data").write_text(
        "\n\n2 atoms\n1 atom types\n0 9 xlo xhi\n0 9 ylo yhi\n0 9 zlo zhi\n\nAtoms\n\n1 1 1 1 1\n"
    )
    refusal = ("run 0", "read_data has failed, so the system is incomplete: use 'clear'")
    use(tmp_path, ranks, a=[("read_data short.data", "short.data"), refusal, refusal, f"clear{SLAB}run 0"])


@on_ranks
def test_an_interruption_ends_one_call(tmp_path, ranks):
    use(tmp_path, ranks, a=[SLAB + NVE, "!", "run 100\nrun 100", 'run 10\nprint "RESULT $(step)"'])
    assert printed(tmp_path, "a") == [[11]] and (tmp_path / "checkpoint.1.restart").exists()


def test_an_instance_that_cannot_start_says_so_on_every_call(tmp_path):
    later = ("units lj", "cannot go on after an earlier error: .*nowhere", BROKEN)
    use(tmp_path, a=[("units lj", "nowhere", BROKEN), later, later], options=["--report", "nowhere/report"])


def test_a_lack_of_memory_breaks_the_instance_on_all_ranks(tmp_path):
    calls = [SLAB + NVE, "run 10", "run 10"]
    start(tmp_path, {"a": calls[:1]}, 2, with_faults(tmp_path, FAULT_RANK=1))
    early = set((tmp_path / "sites").read_text().splitlines())
    start(tmp_path, {"a": calls}, 2, with_faults(tmp_path, FAULT_RANK=1))
    sites = [line.split()[1] for line in (tmp_path / "sites").read_text().splitlines() if line not in early]
    faulty = with_faults(tmp_path, FAULT_RANK=1, FAULT_SITE=sites[len(sites) // 4])
    use(tmp_path, 2, faulty, a=[calls[0], (calls[1], "memory", BROKEN), ("clear", "cannot go on .*memory", BROKEN)])


def test_a_rank_that_never_answers(tmp_path):
    """Rank 1 sleeps, while rank 0 fails before the first collective of a call."""
    assert start(tmp_path, {"a": ["units lj", "?", "print $x", "units lj"]}, 2).status != 0
    _, first, later, closing = answers(tmp_path, "a")
    assert first[0] == later[0] == closing[0] == STRANDED and later[1].endswith(f"earlier error: {first[1]}")


def test_the_locale_of_the_caller_has_no_effect(tmp_path):
    numbers = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    (tmp_path / "comma.def").write_text(numbers)
    execute(["localedef", "-c", "-i", "comma.def", "./comma"], tmp_path)
    comma = ["env", "-u", "LC_ALL", f"LOCPATH={tmp_path}", "LANG=C", "LC_NUMERIC=comma"]
    comma += ["ASAN_OPTIONS=detect_leaks=0"]  # the C library leaks its copy of LOCPATH
    if execute([*comma, "printf", "%.1f", "2"], tmp_path).out != "2,0":
        pytest.skip("localedef cannot make a locale here")
    use(tmp_path, before=comma, a=[f'{SLAB}print "RESULT $(0.5+1)"\n' + write("end", "x")])
    assert printed(tmp_path, "a") == [[1.5]] and atoms(tmp_path / "end")[1, 1] == pytest.approx(
        (0.5 / 0.8442) ** (1 / 3)
    )


COMPILERS = {"gcc": "c", "clang": "c", "nvcc": "cu"}
DROPPED = ["fails();", "(*table.call)();", 'md_fail("text");', "MD_NEW(pointer, 1);"]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_dropped_status_does_not_compile(tmp_path, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"there is no {compiler}")
    statements = DROPPED[:3] if compiler == "nvcc" else DROPPED  # MD_NEW is for C alone
    source = tmp_path / f"dropped.{COMPILERS[compiler]}"
    head = (
        '#include "base/memory.h"\nMdStatus fails(void); struct Table { MdStatus (*call)(void); } table; int *pointer;'
    )

    def compile_with(cast):
        source.write_text("\n".join([head, "void f(void) {", *(cast + line for line in statements), "}\n"]))
        return execute([compiler, "-I", ROOT / "src", "-c", source], tmp_path)

    assert compile_with("(void)").status == 0
    refused = compile_with("")
    assert refused.status != 0 and len(re.findall("error: ignoring return", refused.err)) == len(statements), (
        refused.err
    )


def test_too_many_statics_fail_ci(tmp_path):
    def check(text):
        (tmp_path / "a.c").write_text(text)
        subprocess.run(["cc", "-fPIC", "-c", "a.c"], cwd=tmp_path, check=True)
        return execute([sys.executable, ROOT / ".ci" / "check_statics.py", "a.o"], tmp_path).status

    eight = "int a, b = 1, *c = &a; static int d, e = 1; _Thread_local int f, g = 1; void h(void) { static int i; }\n"
    assert check(eight + 'const char *const table[] = {"constant"}; const int number = 1;') == 0
    assert check(eight + "int ninth;") == 1
    assert check("struct { int many[100]; } hidden;") == 1
