// The atom operations as device functions, for the kernels that MD_PART names. Each one that has sums is compiled
// twice, for without them it is shorter.
#include "op_functions.cuh"
#include "reduce.cuh"

__attribute__((weak)) __shared__ uint16_t md_steps_into_launch[MD_WARP]; // weak, for both sets have it

enum Part { lean, roomy };
constexpr bool OVER_TILES = MD_PART == lean;

template <unsigned USES, bool SUMS, typename Params, void OP(const Params *, const MdView *, MdAtom *, double *)>
static __device__ void apply(unsigned params, unsigned view, unsigned own, int i, int type, uint32_t mask,
                             unsigned results, int sums, bool maximum) {
    double *held = md_shared_pointer<double>(own);
    double sum[MD_MAX_SUMS];
    for (double &value : sum)
        value = md_reduction_identity(maximum);
    MdAtom a;
    for (int d = 0; d < 3; d++) { // the compiler drops what is not read
        a.x[d] = held[(MD_OWN_X + d) * MD_WARP];
        a.v[d] = held[(MD_OWN_V + d) * MD_WARP];
        a.f[d] = held[(MD_OWN_F + d) * MD_WARP];
    }
    a.i = i;
    a.type = type;
    a.mask = mask;
    if (mask) {
        OP(md_shared_pointer<const Params>(params), md_shared_pointer<const MdView>(view), &a, sum);
        for (int d = 0; d < 3; d++) {
            if (USES & MD_STORE_X)
                held[(MD_OWN_X + d) * MD_WARP] = a.x[d];
            if (USES & MD_STORE_V)
                held[(MD_OWN_V + d) * MD_WARP] = a.v[d];
            if (USES & MD_STORE_F)
                held[(MD_OWN_F + d) * MD_WARP] = a.f[d];
        }
    }
    if (SUMS)
        md_reduce_warp<OVER_TILES>(sum, sums, maximum, md_shared_pointer<double>(results));
}

#define FUNCTION(name, sums)                                                                                           \
    apply<MD_USES_##name, (sums) && (MD_USES_##name & MD_SUMS) != 0, MdParams_##name, md_op_##name>
#define FUNCTIONS(name) {FUNCTION(name, false), FUNCTION(name, true)},
static __device__ MdAtomFunction listed[][2] = {MD_EACH_ATOM_OP(FUNCTIONS)};

#define JOINED(prefix, part) prefix##part
#define OF_PART(prefix, part) JOINED(prefix, part)
MdStatus OF_PART(md_list_functions_, MD_PART)(MdGpu *gpu, MdFunctions *functions) {
    if (!(*functions = static_cast<MdFunctions>(calloc(MD_OP_COUNT, sizeof **functions))))
        return md_fail_for_good("Out of host memory while loading the kernels");
    MD_CUDA(gpu, cudaMemcpyFromSymbol(*functions, listed, sizeof listed), "loading the kernels"); // they come first
    return MD_OK;
}
