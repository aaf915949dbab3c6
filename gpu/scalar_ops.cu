// The scalar operations as device functions.
#include "op_functions.cuh"

template <typename Params, void OP(const Params *, const MdView *)>
static __device__ void run(unsigned params, unsigned view) {
    if (md_lane() == 0)
        OP(md_shared_pointer<const Params>(params), md_shared_pointer<const MdView>(view));
    __syncwarp();
}

#define FUNCTIONS(name) {run<MdParams_##name, md_op_##name>},
static __device__ MdScalarFunction listed[][2] = {MD_EACH_SCALAR_OP(FUNCTIONS)};

MdStatus md_list_scalar_functions(MdGpu *gpu, MdFunctions functions) {
#define ONE(name) +1
    constexpr int FIRST = 0 MD_EACH_ATOM_OP(ONE);
    MD_CUDA(gpu, cudaMemcpyFromSymbol(functions + FIRST, listed, sizeof listed), "loading the kernels");
    return MD_OK;
}
