# Generated from the operations' definitions.

from typing import Any, overload

def abs(input: Any) -> Any:
    """The absolute value."""

def add(lhs: Any, rhs: Any) -> Any:
    """lhs + rhs."""

def addc(lhs: Any, rhs: Any, rhs2: Any) -> Any:
    """lhs + rhs + rhs2."""

def addsc(lhs: Any, rhs: Any, rhs2: Any) -> Any:
    """addc with a scalar rhs."""

def aic_gather(input: Any, split: Any = ...) -> Any:
    """Both lanes' halves, joined."""

def aic_initialize_pipe(c2v_consumer_buf: Any = ..., v2c_consumer_buf: Any = ..., dir_mask: Any = ..., slot_size: Any = ..., slot_num: Any = ..., id: Any = ..., *args: Any, **options: Any) -> Any:
    """Gives a queue its ring: by default 8 slots, or 4 each way."""

def aiv_initialize_pipe(c2v_consumer_buf: Any = ..., v2c_consumer_buf: Any = ..., dir_mask: Any = ..., slot_size: Any = ..., slot_num: Any = ..., id: Any = ..., *args: Any, **options: Any) -> Any:
    """Gives a queue its ring: by default 8 slots, or 4 each way."""

def aiv_shard(input: Any, split: Any = ..., lane_stride: Any = ...) -> Any:
    """This vector lane's half."""

def and_(lhs: Any, rhs: Any) -> Any:
    """Bitwise and."""

def ands(lhs: Any, rhs: Any) -> Any:
    """and_ with a scalar."""

def arange(start: Any, shape: Any, dtype: Any = ..., descending: Any = ...) -> Any:
    """start, start ± 1, and so on."""

def assemble(target: Any, source: Any, offset: Any, atomic: Any = ...) -> Any:
    """target, with the valid part of source written or added at offset."""

def batch_matmul(lhs: Any, rhs: Any) -> Any:
    """matmul for each of the leading indices."""

def cast(input: Any, target_type: Any, mode: Any = ...) -> Any:
    """Another type; the default mode takes ties away from zero."""

def cmp(lhs: Any, rhs: Any, cmp_type: Any = ...) -> Any:
    """=, ≠, <, ≤, >, ≥ for 0 to 5: 0 or 1 for tensors, a bit each for tiles."""

def cmps(lhs: Any, rhs: Any, cmp_type: Any = ...) -> Any:
    """cmp with a scalar."""

def col_argmax(input: Any, tmp: Any = ...) -> Any:
    """The position of its first greatest."""

def col_argmin(input: Any, tmp: Any = ...) -> Any:
    """The position of its first least."""

def col_expand(lhs: Any, rhs: Any) -> Any:
    """rhs[0, j], in the shape of lhs."""

def col_expand_add(lhs: Any, rhs: Any) -> Any:
    """lhs[i, j] + rhs[0, j]."""

def col_expand_div(lhs: Any, rhs: Any) -> Any:
    """lhs[i, j] / rhs[0, j]."""

def col_expand_expdif(lhs: Any, rhs: Any) -> Any:
    """exp(lhs[i, j] − rhs[0, j])."""

def col_expand_max(lhs: Any, rhs: Any) -> Any:
    """The greater of lhs[i, j] and rhs[0, j]."""

def col_expand_min(lhs: Any, rhs: Any) -> Any:
    """The lesser of lhs[i, j] and rhs[0, j]."""

def col_expand_mul(lhs: Any, rhs: Any) -> Any:
    """lhs[i, j] × rhs[0, j]."""

def col_expand_sub(lhs: Any, rhs: Any) -> Any:
    """lhs[i, j] − rhs[0, j]."""

def col_max(input: Any) -> Any:
    """Its greatest."""

def col_min(input: Any) -> Any:
    """Its least."""

def col_prod(input: Any) -> Any:
    """Its product."""

def col_sum(input: Any, tmp: Any = ...) -> Any:
    """The sum of each column's valid part; in pairs with tmp."""

def concat(lhs: Any, rhs: Any) -> Any:
    """The valid columns of lhs, and then those of rhs."""

def cos(input: Any) -> Any:
    """The cosine."""

def create_l1(shape: Any, dtype: Any, transpose: Any = ...) -> Any:
    """Undefined content, for gather_row to fill."""

def create_tensor(shape: Any, dtype: Any, layout: Any = ..., manual_dep: Any = ..., init_value: Any = ...) -> Any:
    """Undefined content, or init_value."""

def create_tile(shape: Any, dtype: Any, target_memory: Any = ..., transpose: Any = ..., flat_layout: Any = ...) -> Any:
    """A tile with undefined content."""

def dim(input: Any, axis: Any, valid: Any = ...) -> Any:
    """One extent."""

def div(lhs: Any, rhs: Any, high_precision: Any = ...) -> Any:
    """lhs / rhs; integers round towards zero."""

def dump_tag(*args: Any, **options: Any) -> Any:
    """Marks a tensor for dumping."""

def exp(input: Any) -> Any:
    """e to the input."""

def expand_clone(input: Any, target: Any) -> Any:
    """target, with input repeated along its axes of one."""

def expands(lhs: Any, rhs: Any) -> Any:
    """The scalar rhs, in the shape of lhs."""

def fillpad(input: Any, pad_value: Any = ...) -> Any:
    """Zero, the least or the greatest value outside the valid part."""

def fillpad_expand(input: Any, shape: Any, pad_value: Any = ...) -> Any:
    """fillpad into a larger shape."""

def fmod(lhs: Any, rhs: Any) -> Any:
    """The remainder, with the sign of lhs."""

def fmods(lhs: Any, rhs: Any) -> Any:
    """fmod with a scalar."""

def full(shape: Any, dtype: Any, value: Any) -> Any:
    """One value everywhere."""

@overload
def gather(input: Any, dim: Any, index: Any) -> Any:
    """input at these indices along one axis, as `torch.gather`."""
@overload
def gather(input: Any, mask_pattern: Any, output_dtype: Any = ...) -> Any:
    """The columns of a pattern, with their bits seen as output_dtype."""
@overload
def gather(input: Any, kvalue: Any, cmp_mode: Any = ..., *, out_cols: Any, offset: Any = ..., count_dtype: Any = ...) -> Any:
    """The positions in each row that compare so with kvalue, and how many each row has."""

def gather_row(target: Any, source: Any, dst_offset: Any, src_offset: Any, shape: Any, transpose: Any = ..., valid_shape: Any = ...) -> Any:
    """target, with a window of a tensor loaded into it."""

def gatherb(input: Any, index: Any, output_dtype: Any = ...) -> Any:
    """The 32 bytes at each of these byte offsets."""

def gemv(lhs: Any, rhs: Any, acc_phase: Any = ...) -> Any:
    """matmul of one row."""

def gemv_acc(acc: Any, lhs: Any, rhs: Any, acc_phase: Any = ...) -> Any:
    """matmul_acc of one row."""

def gemv_bias(lhs: Any, rhs: Any, bias: Any, acc_phase: Any = ...) -> Any:
    """matmul_bias of one row."""

def get_block_idx() -> Any:
    """The SPMD block's number."""

def get_block_num() -> Any:
    """How many blocks there are."""

def get_subblock_idx() -> Any:
    """The vector lane, 0 or 1."""

def import_peer_buffer(*args: Any, **options: Any) -> Any:
    """Names the other side's ring."""

def load(input: Any, offset: Any, shape: Any, valid_shape: Any = ..., target_memory: Any = ..., clamp: Any = ..., transpose: Any = ..., cache: Any = ...) -> Any:
    """The valid part of a tensor's window, as a tile."""

def log(input: Any, high_precision: Any = ...) -> Any:
    """The natural logarithm."""

def lrelu(lhs: Any, rhs: Any) -> Any:
    """lhs where it is positive, else lhs × the scalar rhs."""

def matmul(lhs: Any, rhs: Any, out_dtype: Any = ..., a_trans: Any = ..., b_trans: Any = ..., c_matrix_nz: Any = ...) -> Any:
    """lhs @ rhs, summed in FP32 or INT32."""

def matmul_acc(acc: Any, lhs: Any, rhs: Any, a_trans: Any = ..., b_trans: Any = ..., init_cond: Any = ...) -> Any:
    """acc + lhs @ rhs; without acc if init_cond holds."""

def matmul_bias(lhs: Any, rhs: Any, bias: Any) -> Any:
    """lhs @ rhs + bias."""

def matmul_mx(lhs: Any, lhs_scale: Any, rhs: Any, rhs_scale: Any) -> Any:
    """matmul, with a scale for each 32 of the inner axis."""

def matmul_mx_acc(acc: Any, lhs: Any, lhs_scale: Any, rhs: Any, rhs_scale: Any) -> Any:
    """acc + matmul_mx."""

def matmul_mx_bias(lhs: Any, lhs_scale: Any, rhs: Any, rhs_scale: Any, bias: Any) -> Any:
    """matmul_mx + bias."""

def maximum(lhs: Any, rhs: Any) -> Any:
    """The greater."""

def maximums(lhs: Any, rhs: Any) -> Any:
    """maximum with a scalar."""

def mgather(input: Any, index: Any, coalesce: Any = ..., gather_oob: Any = ..., target_memory: Any = ..., scratch: Any = ..., valid_shape: Any = ...) -> Any:
    """These rows or elements of a tensor, as a tile."""

def minimum(lhs: Any, rhs: Any) -> Any:
    """The lesser."""

def minimums(lhs: Any, rhs: Any) -> Any:
    """minimum with a scalar."""

def move(input: Any, target_memory: Any, blayout: Any = ..., slayout: Any = ..., transpose: Any = ...) -> Any:
    """A copy in another space."""

@overload
def mrgsort(src0: Any, src1: Any, src2: Any = ..., src3: Any = ..., tmp: Any = ..., exhausted: Any = ...) -> Any:
    """Two to four sorted rows, merged into one."""
@overload
def mrgsort(input: Any, block_len: Any) -> Any:
    """Each four sorted runs of block_len elements, merged into one."""

def mscatter(source: Any, index: Any, target: Any) -> Any:
    """The tensor target, with source at these positions, which count through all its rows."""

def mul(lhs: Any, rhs: Any) -> Any:
    """lhs × rhs."""

def neg(input: Any) -> Any:
    """−input."""

def no_dep(input: Any) -> Any:
    """input."""

def not_(input: Any) -> Any:
    """Bitwise not."""

def or_(lhs: Any, rhs: Any) -> Any:
    """Bitwise or."""

def ors(lhs: Any, rhs: Any) -> Any:
    """or_ with a scalar."""

def paged_gather(input: Any, index: Any, block_table: Any, block_size: Any, size: Any, max_indices: Any, space: Any = ..., col_off: Any = ..., is_trans: Any = ..., is_b_matrix: Any = ...) -> Any:
    """These rows of a paged tensor, found through its table of blocks."""

def part_add(lhs: Any, rhs: Any) -> Any:
    """add where both are valid, else lhs."""

def part_max(lhs: Any, rhs: Any) -> Any:
    """maximum, likewise."""

def part_min(lhs: Any, rhs: Any) -> Any:
    """minimum, likewise."""

def part_mul(lhs: Any, rhs: Any) -> Any:
    """mul, likewise."""

def prelu(lhs: Any, rhs: Any, tmp: Any) -> Any:
    """lhs where it is positive, else lhs × rhs."""

def random(key0: Any, key1: Any, counter0: Any, counter1: Any, counter2: Any, counter3: Any, shape: Any, dtype: Any = ..., rounds: Any = ...) -> Any:
    """The bits of Philox4x32."""

def read(input: Any, offset: Any) -> Any:
    """One element."""

def recip(input: Any, high_precision: Any = ...) -> Any:
    """1 / input."""

def reinterpret_view(input: Any, dtype: Any, shape: Any = ...) -> Any:
    """The same bytes as another type."""

def relu(input: Any) -> Any:
    """The greater of input and 0."""

def rem(lhs: Any, rhs: Any, tmp: Any) -> Any:
    """The remainder, with the sign of rhs."""

def rems(lhs: Any, rhs: Any, tmp: Any) -> Any:
    """rem with a scalar."""

@overload
def reserve_buffer(name: Any = ..., *, size: Any, base: Any = ...) -> Any:
    """Reserves a queue's ring."""
@overload
def reserve_buffer(name: Any = ..., *, size: Any, **options: Any) -> Any:
    """Reserves a queue's ring."""

def reshape(input: Any, shape: Any) -> Any:
    """The same elements in another shape."""

def row_argmax(input: Any, tmp: Any = ...) -> Any:
    """The position of its first greatest."""

def row_argmin(input: Any, tmp: Any = ...) -> Any:
    """The position of its first least."""

def row_expand(lhs: Any, rhs: Any) -> Any:
    """rhs[i, 0], in the shape of lhs."""

def row_expand_add(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
    """lhs[i, j] + rhs[i, 0]."""

def row_expand_div(lhs: Any, rhs: Any) -> Any:
    """lhs[i, j] / rhs[i, 0]."""

def row_expand_expdif(lhs: Any, rhs: Any) -> Any:
    """exp(lhs[i, j] − rhs[i, 0])."""

def row_expand_max(lhs: Any, rhs: Any) -> Any:
    """The greater of lhs[i, j] and rhs[i, 0]."""

def row_expand_min(lhs: Any, rhs: Any) -> Any:
    """The lesser of lhs[i, j] and rhs[i, 0]."""

def row_expand_mul(lhs: Any, rhs: Any) -> Any:
    """lhs[i, j] × rhs[i, 0]."""

def row_expand_sub(lhs: Any, rhs: Any) -> Any:
    """lhs[i, j] − rhs[i, 0]."""

def row_max(input: Any, tmp: Any = ...) -> Any:
    """Its greatest."""

def row_min(input: Any, tmp: Any = ...) -> Any:
    """Its least."""

def row_prod(input: Any, tmp: Any = ...) -> Any:
    """Its product."""

def row_sum(input: Any, tmp: Any = ...) -> Any:
    """The sum of each row's valid part."""

def rsqrt(input: Any, high_precision: Any = ...) -> Any:
    """1 / sqrt."""

@overload
def scatter(input: Any, dim: Any, index: Any, source: Any) -> Any:
    """A copy of input, with source at these indices along one axis."""
@overload
def scatter(source: Any, mask_pattern: Any, target: Any) -> Any:
    """A copy of target, with source in the columns of a pattern."""

@overload
def scatter_update(input: Any, dim: Any, index: Any, source: Any) -> Any:
    """A copy of input, with the rows of source at these rows."""
@overload
def scatter_update(input: Any, index: Any, source: Any, dim: Any) -> Any:
    """A copy of input, with the rows of source at these rows."""

def sel(mask: Any, lhs: Any, rhs: Any, tmp: Any) -> Any:
    """lhs where the mask's bit is set, else rhs."""

def sels(mask: Any, lhs: Any, tmp: Any, rhs: Any) -> Any:
    """sel with a scalar rhs."""

def set_validshape(input: Any, valid_rows: Any, valid_cols: Any) -> Any:
    """The same bytes, with another valid part."""

def shl(lhs: Any, rhs: Any) -> Any:
    """lhs shifted left."""

def shls(lhs: Any, rhs: Any) -> Any:
    """shl with a scalar."""

def shr(lhs: Any, rhs: Any) -> Any:
    """lhs shifted right, keeping its sign."""

def shrs(lhs: Any, rhs: Any) -> Any:
    """shr with a scalar."""

def sin(input: Any) -> Any:
    """The sine."""

def slice(input: Any, shape: Any, offset: Any, valid_shape: Any = ..., drop_dims: Any = ..., pad_value: Any = ..., clamp: Any = ...) -> Any:
    """A window of input."""

def sort32(input: Any, index: Any) -> Any:
    """Each 32 of a row as records of a value and its index, greatest first."""

def sqrt(input: Any) -> Any:
    """The square root."""

def store(source: Any, offset: Any, target: Any, shape: Any = ..., atomic: Any = ..., st_phase: Any = ...) -> Any:
    """target, with the tile's valid part written or added at offset."""

def sub(lhs: Any, rhs: Any) -> Any:
    """lhs − rhs."""

def subc(lhs: Any, rhs: Any, rhs2: Any) -> Any:
    """lhs − rhs + rhs2."""

def subsc(lhs: Any, rhs: Any, rhs2: Any) -> Any:
    """subc with a scalar rhs."""

def tfree_to_aic(input: Any = ..., split: Any = ..., id: Any = ..., *args: Any, **options: Any) -> Any:
    """Releases a popped tile's slot; on a2a3 the pop has done so."""

def tfree_to_aiv(input: Any = ..., split: Any = ..., id: Any = ..., *args: Any, **options: Any) -> Any:
    """Releases a popped tile's slot; on a2a3 the pop has done so."""

def tpop_from_aic(shape: Any = ..., dtype: Any = ..., split: Any = ..., lane_stride: Any = ..., id: Any = ...) -> Any:
    """This lane's half of the cube's next tile, or all of it."""

def tpop_from_aiv(shape: Any = ..., dtype: Any = ..., split: Any = ..., id: Any = ...) -> Any:
    """The lanes' next halves, joined."""

def tpush_to_aic(input: Any, split: Any = ..., id: Any = ...) -> Any:
    """Queues this lane's half for the cube."""

def tpush_to_aiv(input: Any, split: Any = ..., lane_stride: Any = ..., id: Any = ...) -> Any:
    """Queues a tile for the vector lanes."""

def transpose(input: Any, axis1: Any, axis2: Any, tmp: Any = ...) -> Any:
    """input, with two axes swapped."""

def tri(diagonal: Any, shape: Any, valid_shape: Any = ..., dtype: Any = ..., upper: Any = ...) -> Any:
    """1 in a triangle, and 0 elsewhere."""

def write(input: Any, offset: Any, value: Any) -> Any:
    """Sets one element."""

def xor(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
    """Bitwise exclusive or."""

def xors(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
    """xor with a scalar."""

class tensor:
    @staticmethod
    def abs(input: Any) -> Any:
        """The absolute value."""

    @staticmethod
    def add(lhs: Any, rhs: Any) -> Any:
        """lhs + rhs."""

    @staticmethod
    def adds(lhs: Any, rhs: Any) -> Any:
        """add with a scalar."""

    @staticmethod
    def aic_gather(input: Any, split: Any = ...) -> Any:
        """Both lanes' halves, joined."""

    @staticmethod
    def aiv_shard(input: Any, split: Any = ..., lane_stride: Any = ...) -> Any:
        """This vector lane's half."""

    @overload
    @staticmethod
    def alloc(memory_space: Any, size: Any, pinned: Any = ...) -> Any:
        """Declares a buffer."""
    @overload
    @staticmethod
    def alloc(*args: Any, **options: Any) -> Any:
        """Declares a buffer."""

    @staticmethod
    def and_(lhs: Any, rhs: Any) -> Any:
        """Bitwise and."""

    @staticmethod
    def ands(lhs: Any, rhs: Any) -> Any:
        """and_ with a scalar."""

    @staticmethod
    def arange(start: Any, shape: Any, dtype: Any = ..., descending: Any = ...) -> Any:
        """start, start ± 1, and so on."""

    @staticmethod
    def assemble(target: Any, source: Any, offset: Any, atomic: Any = ...) -> Any:
        """target, with the valid part of source written or added at offset."""

    @staticmethod
    def cast(input: Any, target_type: Any, mode: Any = ...) -> Any:
        """Another type; the default mode takes ties away from zero."""

    @staticmethod
    def ci(start: Any, shape: Any, dtype: Any = ..., descending: Any = ...) -> Any:
        """start, start ± 1, and so on."""

    @staticmethod
    def cmp(lhs: Any, rhs: Any, cmp_type: Any = ...) -> Any:
        """=, ≠, <, ≤, >, ≥ for 0 to 5: 0 or 1 for tensors, a bit each for tiles."""

    @staticmethod
    def col_argmax(input: Any, tmp: Any = ...) -> Any:
        """The position of its first greatest."""

    @staticmethod
    def col_argmin(input: Any, tmp: Any = ...) -> Any:
        """The position of its first least."""

    @staticmethod
    def col_expand(lhs: Any, rhs: Any) -> Any:
        """rhs[0, j], in the shape of lhs."""

    @staticmethod
    def col_expand_add(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] + rhs[0, j]."""

    @staticmethod
    def col_expand_div(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] / rhs[0, j]."""

    @staticmethod
    def col_expand_expdif(lhs: Any, rhs: Any) -> Any:
        """exp(lhs[i, j] − rhs[0, j])."""

    @staticmethod
    def col_expand_max(lhs: Any, rhs: Any) -> Any:
        """The greater of lhs[i, j] and rhs[0, j]."""

    @staticmethod
    def col_expand_min(lhs: Any, rhs: Any) -> Any:
        """The lesser of lhs[i, j] and rhs[0, j]."""

    @staticmethod
    def col_expand_mul(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] × rhs[0, j]."""

    @staticmethod
    def col_expand_sub(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] − rhs[0, j]."""

    @staticmethod
    def col_max(input: Any) -> Any:
        """Its greatest."""

    @staticmethod
    def col_min(input: Any) -> Any:
        """Its least."""

    @staticmethod
    def col_prod(input: Any) -> Any:
        """Its product."""

    @staticmethod
    def col_sum(input: Any, tmp: Any = ...) -> Any:
        """The sum of each column's valid part; in pairs with tmp."""

    @staticmethod
    def concat(lhs: Any, rhs: Any) -> Any:
        """The valid columns of lhs, and then those of rhs."""

    @staticmethod
    def cos(input: Any) -> Any:
        """The cosine."""

    @staticmethod
    def create(shape: Any, dtype: Any, layout: Any = ..., manual_dep: Any = ..., init_value: Any = ...) -> Any:
        """Undefined content, or init_value."""

    @staticmethod
    def create_l1(shape: Any, dtype: Any, transpose: Any = ...) -> Any:
        """Undefined content, for gather_row to fill."""

    @staticmethod
    def create_tensor(shape: Any, dtype: Any, layout: Any = ..., manual_dep: Any = ..., init_value: Any = ...) -> Any:
        """Undefined content, or init_value."""

    @staticmethod
    def dim(input: Any, axis: Any, valid: Any = ...) -> Any:
        """One extent."""

    @staticmethod
    def div(lhs: Any, rhs: Any, high_precision: Any = ...) -> Any:
        """lhs / rhs; integers round towards zero."""

    @staticmethod
    def divs(lhs: Any, rhs: Any) -> Any:
        """div with a scalar."""

    @staticmethod
    def dump_tag(*args: Any, **options: Any) -> Any:
        """Marks a tensor for dumping."""

    @staticmethod
    def exp(input: Any) -> Any:
        """e to the input."""

    @staticmethod
    def expand_clone(input: Any, target: Any) -> Any:
        """target, with input repeated along its axes of one."""

    @staticmethod
    def expands(lhs: Any, rhs: Any) -> Any:
        """The scalar rhs, in the shape of lhs."""

    @staticmethod
    def fillpad(input: Any, pad_value: Any = ...) -> Any:
        """Zero, the least or the greatest value outside the valid part."""

    @staticmethod
    def fillpad_expand(input: Any, shape: Any, pad_value: Any = ...) -> Any:
        """fillpad into a larger shape."""

    @staticmethod
    def fmod(lhs: Any, rhs: Any) -> Any:
        """The remainder, with the sign of lhs."""

    @staticmethod
    def fmods(lhs: Any, rhs: Any) -> Any:
        """fmod with a scalar."""

    @staticmethod
    def full(shape: Any, dtype: Any, value: Any) -> Any:
        """One value everywhere."""

    @overload
    @staticmethod
    def gather(input: Any, dim: Any, index: Any) -> Any:
        """input at these indices along one axis, as `torch.gather`."""
    @overload
    @staticmethod
    def gather(input: Any, index: Any, dim: Any) -> Any:
        """input at these indices along one axis, as `torch.gather`."""
    @overload
    @staticmethod
    def gather(input: Any, mask_pattern: Any, output_dtype: Any = ...) -> Any:
        """The columns of a pattern, with their bits seen as output_dtype."""
    @overload
    @staticmethod
    def gather(input: Any, kvalue: Any, cmp_mode: Any = ..., *, out_cols: Any, offset: Any = ..., count_dtype: Any = ...) -> Any:
        """The positions in each row that compare so with kvalue, and how many each row has."""

    @staticmethod
    def gather_compare(input: Any, kvalue: Any, tmp: Any = ..., cmp_mode: Any = ..., offset: Any = ..., *, out_cols: Any, count_dtype: Any = ...) -> Any:
        """The positions in each row that compare so with kvalue, and how many each row has."""

    @staticmethod
    def gather_mask(input: Any, mask_pattern: Any, output_dtype: Any = ...) -> Any:
        """The columns of a pattern, with their bits seen as output_dtype."""

    @staticmethod
    def gather_row(target: Any, source: Any, dst_offset: Any, src_offset: Any, shape: Any, transpose: Any = ..., valid_shape: Any = ...) -> Any:
        """target, with a window of a tensor loaded into it."""

    @staticmethod
    def get_block_idx() -> Any:
        """The SPMD block's number."""

    @staticmethod
    def get_block_num() -> Any:
        """How many blocks there are."""

    @staticmethod
    def get_subblock_idx() -> Any:
        """The vector lane, 0 or 1."""

    @staticmethod
    def log(input: Any, high_precision: Any = ...) -> Any:
        """The natural logarithm."""

    @staticmethod
    def matmul(lhs: Any, rhs: Any, out_dtype: Any = ..., a_trans: Any = ..., b_trans: Any = ..., c_matrix_nz: Any = ...) -> Any:
        """lhs @ rhs, summed in FP32 or INT32."""

    @staticmethod
    def matmul_acc(acc: Any, lhs: Any, rhs: Any, a_trans: Any = ..., b_trans: Any = ..., init_cond: Any = ...) -> Any:
        """acc + lhs @ rhs; without acc if init_cond holds."""

    @staticmethod
    def maximum(lhs: Any, rhs: Any) -> Any:
        """The greater."""

    @staticmethod
    def minimum(lhs: Any, rhs: Any) -> Any:
        """The lesser."""

    @overload
    @staticmethod
    def mrgsort(src0: Any, src1: Any, src2: Any = ..., src3: Any = ..., tmp: Any = ..., exhausted: Any = ...) -> Any:
        """Two to four sorted rows, merged into one."""
    @overload
    @staticmethod
    def mrgsort(input: Any, block_len: Any) -> Any:
        """Each four sorted runs of block_len elements, merged into one."""

    @staticmethod
    def mrgsort_format1(input: Any, block_len: Any) -> Any:
        """Each four sorted runs of block_len elements, merged into one."""

    @staticmethod
    def mrgsort_format2(src0: Any, src1: Any, src2: Any = ..., src3: Any = ..., exhausted: Any = ...) -> Any:
        """Two to four sorted rows, merged into one."""

    @staticmethod
    def mul(lhs: Any, rhs: Any) -> Any:
        """lhs × rhs."""

    @staticmethod
    def muls(lhs: Any, rhs: Any) -> Any:
        """mul with a scalar."""

    @staticmethod
    def neg(input: Any) -> Any:
        """−input."""

    @staticmethod
    def no_dep(input: Any) -> Any:
        """input."""

    @staticmethod
    def not_(input: Any) -> Any:
        """Bitwise not."""

    @staticmethod
    def or_(lhs: Any, rhs: Any) -> Any:
        """Bitwise or."""

    @staticmethod
    def ors(lhs: Any, rhs: Any) -> Any:
        """or_ with a scalar."""

    @staticmethod
    def paged_gather(input: Any, index: Any, block_table: Any, block_size: Any, size: Any, max_indices: Any, space: Any = ..., col_off: Any = ..., is_trans: Any = ..., is_b_matrix: Any = ...) -> Any:
        """These rows of a paged tensor, found through its table of blocks."""

    @staticmethod
    def part_add(lhs: Any, rhs: Any) -> Any:
        """add where both are valid, else lhs."""

    @staticmethod
    def part_max(lhs: Any, rhs: Any) -> Any:
        """maximum, likewise."""

    @staticmethod
    def part_min(lhs: Any, rhs: Any) -> Any:
        """minimum, likewise."""

    @staticmethod
    def part_mul(lhs: Any, rhs: Any) -> Any:
        """mul, likewise."""

    @staticmethod
    def random(key0: Any, key1: Any, counter0: Any, counter1: Any, counter2: Any, counter3: Any, shape: Any, dtype: Any = ..., rounds: Any = ...) -> Any:
        """The bits of Philox4x32."""

    @staticmethod
    def read(input: Any, offset: Any) -> Any:
        """One element."""

    @staticmethod
    def recip(input: Any, high_precision: Any = ...) -> Any:
        """1 / input."""

    @staticmethod
    def reinterpret_view(input: Any, dtype: Any, shape: Any = ...) -> Any:
        """The same bytes as another type."""

    @staticmethod
    def reshape(input: Any, shape: Any) -> Any:
        """The same elements in another shape."""

    @staticmethod
    def row_argmax(input: Any, tmp: Any = ...) -> Any:
        """The position of its first greatest."""

    @staticmethod
    def row_argmin(input: Any, tmp: Any = ...) -> Any:
        """The position of its first least."""

    @staticmethod
    def row_expand(lhs: Any, rhs: Any) -> Any:
        """rhs[i, 0], in the shape of lhs."""

    @staticmethod
    def row_expand_add(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
        """lhs[i, j] + rhs[i, 0]."""

    @staticmethod
    def row_expand_div(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] / rhs[i, 0]."""

    @staticmethod
    def row_expand_expdif(lhs: Any, rhs: Any) -> Any:
        """exp(lhs[i, j] − rhs[i, 0])."""

    @staticmethod
    def row_expand_max(lhs: Any, rhs: Any) -> Any:
        """The greater of lhs[i, j] and rhs[i, 0]."""

    @staticmethod
    def row_expand_min(lhs: Any, rhs: Any) -> Any:
        """The lesser of lhs[i, j] and rhs[i, 0]."""

    @staticmethod
    def row_expand_mul(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] × rhs[i, 0]."""

    @staticmethod
    def row_expand_sub(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] − rhs[i, 0]."""

    @staticmethod
    def row_max(input: Any, tmp: Any = ...) -> Any:
        """Its greatest."""

    @staticmethod
    def row_min(input: Any, tmp: Any = ...) -> Any:
        """Its least."""

    @staticmethod
    def row_prod(input: Any, tmp: Any = ...) -> Any:
        """Its product."""

    @staticmethod
    def row_sum(input: Any, tmp: Any = ...) -> Any:
        """The sum of each row's valid part."""

    @staticmethod
    def rsqrt(input: Any, high_precision: Any = ...) -> Any:
        """1 / sqrt."""

    @overload
    @staticmethod
    def scatter(input: Any, dim: Any, index: Any, source: Any) -> Any:
        """A copy of input, with source at these indices along one axis."""
    @overload
    @staticmethod
    def scatter(input: Any, index: Any, source: Any, dim: Any) -> Any:
        """A copy of input, with source at these indices along one axis."""
    @overload
    @staticmethod
    def scatter(source: Any, mask_pattern: Any, target: Any) -> Any:
        """A copy of target, with source in the columns of a pattern."""

    @staticmethod
    def scatter_mask(source: Any, target: Any, mask_pattern: Any) -> Any:
        """A copy of target, with source in the columns of a pattern."""

    @overload
    @staticmethod
    def scatter_update(input: Any, dim: Any, index: Any, source: Any) -> Any:
        """A copy of input, with the rows of source at these rows."""
    @overload
    @staticmethod
    def scatter_update(input: Any, index: Any, source: Any, dim: Any) -> Any:
        """A copy of input, with the rows of source at these rows."""

    @staticmethod
    def set_validshape(input: Any, valid_rows: Any, valid_cols: Any) -> Any:
        """The same bytes, with another valid part."""

    @staticmethod
    def shl(lhs: Any, rhs: Any) -> Any:
        """lhs shifted left."""

    @staticmethod
    def shls(lhs: Any, rhs: Any) -> Any:
        """shl with a scalar."""

    @staticmethod
    def shr(lhs: Any, rhs: Any) -> Any:
        """lhs shifted right, keeping its sign."""

    @staticmethod
    def shrs(lhs: Any, rhs: Any) -> Any:
        """shr with a scalar."""

    @staticmethod
    def sin(input: Any) -> Any:
        """The sine."""

    @staticmethod
    def slice(input: Any, shape: Any, offset: Any, valid_shape: Any = ..., drop_dims: Any = ..., pad_value: Any = ..., clamp: Any = ...) -> Any:
        """A window of input."""

    @staticmethod
    def sort32(input: Any, index: Any) -> Any:
        """Each 32 of a row as records of a value and its index, greatest first."""

    @staticmethod
    def sqrt(input: Any) -> Any:
        """The square root."""

    @staticmethod
    def sub(lhs: Any, rhs: Any) -> Any:
        """lhs − rhs."""

    @staticmethod
    def subs(lhs: Any, rhs: Any) -> Any:
        """sub with a scalar."""

    @staticmethod
    def transpose(input: Any, axis1: Any, axis2: Any, tmp: Any = ...) -> Any:
        """input, with two axes swapped."""

    @staticmethod
    def view(input: Any, shape: Any = ..., valid_shape: Any = ..., layout: Any = ...) -> Any:
        """The same bytes in another shape or layout."""

    @staticmethod
    def write(input: Any, offset: Any, value: Any) -> Any:
        """Sets one element."""

    @staticmethod
    def xor(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
        """Bitwise exclusive or."""

    @staticmethod
    def xors(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
        """xor with a scalar."""

class tile:
    @staticmethod
    def abs(input: Any) -> Any:
        """The absolute value."""

    @staticmethod
    def add(lhs: Any, rhs: Any) -> Any:
        """lhs + rhs."""

    @staticmethod
    def addc(lhs: Any, rhs: Any, rhs2: Any) -> Any:
        """lhs + rhs + rhs2."""

    @staticmethod
    def adds(lhs: Any, rhs: Any) -> Any:
        """add with a scalar."""

    @staticmethod
    def addsc(lhs: Any, rhs: Any, rhs2: Any) -> Any:
        """addc with a scalar rhs."""

    @staticmethod
    def aic_gather(input: Any, split: Any = ...) -> Any:
        """Both lanes' halves, joined."""

    @staticmethod
    def aiv_shard(input: Any, split: Any = ..., lane_stride: Any = ...) -> Any:
        """This vector lane's half."""

    @overload
    @staticmethod
    def alloc(memory_space: Any, size: Any, pinned: Any = ...) -> Any:
        """Declares a buffer."""
    @overload
    @staticmethod
    def alloc(*args: Any, **options: Any) -> Any:
        """Declares a buffer."""

    @staticmethod
    def and_(lhs: Any, rhs: Any) -> Any:
        """Bitwise and."""

    @staticmethod
    def ands(lhs: Any, rhs: Any) -> Any:
        """and_ with a scalar."""

    @staticmethod
    def arange(start: Any, shape: Any, dtype: Any = ..., descending: Any = ...) -> Any:
        """start, start ± 1, and so on."""

    @staticmethod
    def assemble(target: Any, source: Any, offset: Any, atomic: Any = ...) -> Any:
        """target, with the valid part of source written or added at offset."""

    @staticmethod
    def batch_matmul(lhs: Any, rhs: Any) -> Any:
        """matmul for each of the leading indices."""

    @staticmethod
    def batch_matmul_acc(acc: Any, lhs: Any, rhs: Any) -> Any:
        """matmul_acc for each of the leading indices."""

    @staticmethod
    def cast(input: Any, target_type: Any, mode: Any = ...) -> Any:
        """Another type; the default mode takes ties away from zero."""

    @staticmethod
    def ci(start: Any, shape: Any, dtype: Any = ..., descending: Any = ...) -> Any:
        """start, start ± 1, and so on."""

    @staticmethod
    def cmp(lhs: Any, rhs: Any, cmp_type: Any = ...) -> Any:
        """=, ≠, <, ≤, >, ≥ for 0 to 5: 0 or 1 for tensors, a bit each for tiles."""

    @staticmethod
    def cmps(lhs: Any, rhs: Any, cmp_type: Any = ...) -> Any:
        """cmp with a scalar."""

    @staticmethod
    def col_argmax(input: Any, tmp: Any = ...) -> Any:
        """The position of its first greatest."""

    @staticmethod
    def col_argmin(input: Any, tmp: Any = ...) -> Any:
        """The position of its first least."""

    @staticmethod
    def col_expand(lhs: Any, rhs: Any) -> Any:
        """rhs[0, j], in the shape of lhs."""

    @staticmethod
    def col_expand_add(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] + rhs[0, j]."""

    @staticmethod
    def col_expand_div(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] / rhs[0, j]."""

    @staticmethod
    def col_expand_expdif(lhs: Any, rhs: Any) -> Any:
        """exp(lhs[i, j] − rhs[0, j])."""

    @staticmethod
    def col_expand_max(lhs: Any, rhs: Any) -> Any:
        """The greater of lhs[i, j] and rhs[0, j]."""

    @staticmethod
    def col_expand_min(lhs: Any, rhs: Any) -> Any:
        """The lesser of lhs[i, j] and rhs[0, j]."""

    @staticmethod
    def col_expand_mul(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] × rhs[0, j]."""

    @staticmethod
    def col_expand_sub(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] − rhs[0, j]."""

    @staticmethod
    def col_max(input: Any) -> Any:
        """Its greatest."""

    @staticmethod
    def col_min(input: Any) -> Any:
        """Its least."""

    @staticmethod
    def col_prod(input: Any) -> Any:
        """Its product."""

    @staticmethod
    def col_sum(input: Any, tmp: Any = ...) -> Any:
        """The sum of each column's valid part; in pairs with tmp."""

    @staticmethod
    def concat(lhs: Any, rhs: Any) -> Any:
        """The valid columns of lhs, and then those of rhs."""

    @staticmethod
    def cos(input: Any) -> Any:
        """The cosine."""

    @staticmethod
    def create(shape: Any, dtype: Any, target_memory: Any = ..., transpose: Any = ..., flat_layout: Any = ...) -> Any:
        """A tile with undefined content."""

    @staticmethod
    def create_tile(shape: Any, dtype: Any, target_memory: Any = ..., transpose: Any = ..., flat_layout: Any = ...) -> Any:
        """A tile with undefined content."""

    @staticmethod
    def div(lhs: Any, rhs: Any, high_precision: Any = ...) -> Any:
        """lhs / rhs; integers round towards zero."""

    @staticmethod
    def divs(lhs: Any, rhs: Any) -> Any:
        """div with a scalar."""

    @staticmethod
    def exp(input: Any) -> Any:
        """e to the input."""

    @staticmethod
    def expands(lhs: Any, rhs: Any) -> Any:
        """The scalar rhs, in the shape of lhs."""

    @staticmethod
    def extract(input: Any, index_row: Any, index_col: Any, shape: Any, target_memory: Any = ...) -> Any:
        """A copy of a window."""

    @staticmethod
    def fillpad(input: Any, pad_value: Any = ...) -> Any:
        """Zero, the least or the greatest value outside the valid part."""

    @staticmethod
    def fillpad_expand(input: Any, shape: Any, pad_value: Any = ...) -> Any:
        """fillpad into a larger shape."""

    @staticmethod
    def fillpad_inplace(input: Any, pad_value: Any = ...) -> Any:
        """fillpad, in place."""

    @staticmethod
    def fmod(lhs: Any, rhs: Any) -> Any:
        """The remainder, with the sign of lhs."""

    @staticmethod
    def fmods(lhs: Any, rhs: Any) -> Any:
        """fmod with a scalar."""

    @staticmethod
    def full(shape: Any, dtype: Any, value: Any) -> Any:
        """One value everywhere."""

    @staticmethod
    def gather(input: Any, index: Any, tmp: Any) -> Any:
        """input at these positions, which count through all its rows."""

    @staticmethod
    def gather_compare(input: Any, kvalue: Any, tmp: Any = ..., cmp_mode: Any = ..., offset: Any = ..., *, out_cols: Any, count_dtype: Any = ...) -> Any:
        """The positions in each row that compare so with kvalue, and how many each row has."""

    @staticmethod
    def gather_mask(input: Any, mask_pattern: Any, output_dtype: Any = ...) -> Any:
        """The columns of a pattern, with their bits seen as output_dtype."""

    @staticmethod
    def gather_row(target: Any, source: Any, dst_offset: Any, src_offset: Any, shape: Any, transpose: Any = ..., valid_shape: Any = ...) -> Any:
        """target, with a window of a tensor loaded into it."""

    @staticmethod
    def gatherb(input: Any, index: Any, output_dtype: Any = ...) -> Any:
        """The 32 bytes at each of these byte offsets."""

    @staticmethod
    def gemv(lhs: Any, rhs: Any, acc_phase: Any = ...) -> Any:
        """matmul of one row."""

    @staticmethod
    def gemv_acc(acc: Any, lhs: Any, rhs: Any, acc_phase: Any = ...) -> Any:
        """matmul_acc of one row."""

    @staticmethod
    def gemv_bias(lhs: Any, rhs: Any, bias: Any, acc_phase: Any = ...) -> Any:
        """matmul_bias of one row."""

    @staticmethod
    def get_block_idx() -> Any:
        """The SPMD block's number."""

    @staticmethod
    def get_block_num() -> Any:
        """How many blocks there are."""

    @staticmethod
    def get_subblock_idx() -> Any:
        """The vector lane, 0 or 1."""

    @staticmethod
    def load(input: Any, offset: Any, shape: Any, valid_shape: Any = ..., target_memory: Any = ..., clamp: Any = ..., transpose: Any = ..., cache: Any = ...) -> Any:
        """The valid part of a tensor's window, as a tile."""

    @staticmethod
    def log(input: Any, high_precision: Any = ...) -> Any:
        """The natural logarithm."""

    @staticmethod
    def lrelu(lhs: Any, rhs: Any) -> Any:
        """lhs where it is positive, else lhs × the scalar rhs."""

    @staticmethod
    def matmul(lhs: Any, rhs: Any, out_dtype: Any = ..., a_trans: Any = ..., b_trans: Any = ..., c_matrix_nz: Any = ...) -> Any:
        """lhs @ rhs, summed in FP32 or INT32."""

    @staticmethod
    def matmul_acc(acc: Any, lhs: Any, rhs: Any, init_cond: Any = ...) -> Any:
        """acc + lhs @ rhs; without acc if init_cond holds."""

    @staticmethod
    def matmul_bias(lhs: Any, rhs: Any, bias: Any) -> Any:
        """lhs @ rhs + bias."""

    @staticmethod
    def matmul_mx(lhs: Any, lhs_scale: Any, rhs: Any, rhs_scale: Any) -> Any:
        """matmul, with a scale for each 32 of the inner axis."""

    @staticmethod
    def matmul_mx_acc(acc: Any, lhs: Any, lhs_scale: Any, rhs: Any, rhs_scale: Any) -> Any:
        """acc + matmul_mx."""

    @staticmethod
    def matmul_mx_bias(lhs: Any, lhs_scale: Any, rhs: Any, rhs_scale: Any, bias: Any) -> Any:
        """matmul_mx + bias."""

    @staticmethod
    def maximum(lhs: Any, rhs: Any) -> Any:
        """The greater."""

    @staticmethod
    def maximums(lhs: Any, rhs: Any) -> Any:
        """maximum with a scalar."""

    @staticmethod
    def mgather(input: Any, index: Any, coalesce: Any = ..., gather_oob: Any = ..., target_memory: Any = ..., scratch: Any = ..., valid_shape: Any = ...) -> Any:
        """These rows or elements of a tensor, as a tile."""

    @staticmethod
    def minimum(lhs: Any, rhs: Any) -> Any:
        """The lesser."""

    @staticmethod
    def minimums(lhs: Any, rhs: Any) -> Any:
        """minimum with a scalar."""

    @staticmethod
    def move(input: Any, target_memory: Any, blayout: Any = ..., slayout: Any = ..., transpose: Any = ...) -> Any:
        """A copy in another space."""

    @overload
    @staticmethod
    def mrgsort(src0: Any, src1: Any, src2: Any = ..., src3: Any = ..., tmp: Any = ..., exhausted: Any = ...) -> Any:
        """Two to four sorted rows, merged into one."""
    @overload
    @staticmethod
    def mrgsort(input: Any, block_len: Any) -> Any:
        """Each four sorted runs of block_len elements, merged into one."""

    @staticmethod
    def mrgsort_format1(input: Any, block_len: Any) -> Any:
        """Each four sorted runs of block_len elements, merged into one."""

    @overload
    @staticmethod
    def mrgsort_format2(src0: Any, src1: Any, tmp: Any, exhausted: Any = ...) -> Any:
        """Two to four sorted rows, merged into one."""
    @overload
    @staticmethod
    def mrgsort_format2(src0: Any, src1: Any, src2: Any, tmp: Any, exhausted: Any = ...) -> Any:
        """Two to four sorted rows, merged into one."""
    @overload
    @staticmethod
    def mrgsort_format2(src0: Any, src1: Any, src2: Any, src3: Any, tmp: Any, exhausted: Any = ...) -> Any:
        """Two to four sorted rows, merged into one."""

    @staticmethod
    def mscatter(source: Any, index: Any, target: Any) -> Any:
        """The tensor target, with source at these positions, which count through all its rows."""

    @staticmethod
    def mul(lhs: Any, rhs: Any) -> Any:
        """lhs × rhs."""

    @staticmethod
    def muls(lhs: Any, rhs: Any) -> Any:
        """mul with a scalar."""

    @staticmethod
    def neg(input: Any) -> Any:
        """−input."""

    @staticmethod
    def not_(input: Any) -> Any:
        """Bitwise not."""

    @staticmethod
    def or_(lhs: Any, rhs: Any) -> Any:
        """Bitwise or."""

    @staticmethod
    def ors(lhs: Any, rhs: Any) -> Any:
        """or_ with a scalar."""

    @staticmethod
    def paged_gather(input: Any, index: Any, block_table: Any, block_size: Any, size: Any, max_indices: Any, space: Any = ..., col_off: Any = ..., is_trans: Any = ..., is_b_matrix: Any = ...) -> Any:
        """These rows of a paged tensor, found through its table of blocks."""

    @staticmethod
    def part_add(lhs: Any, rhs: Any) -> Any:
        """add where both are valid, else lhs."""

    @staticmethod
    def part_max(lhs: Any, rhs: Any) -> Any:
        """maximum, likewise."""

    @staticmethod
    def part_min(lhs: Any, rhs: Any) -> Any:
        """minimum, likewise."""

    @staticmethod
    def part_mul(lhs: Any, rhs: Any) -> Any:
        """mul, likewise."""

    @staticmethod
    def prelu(lhs: Any, rhs: Any, tmp: Any) -> Any:
        """lhs where it is positive, else lhs × rhs."""

    @staticmethod
    def quant_mx_raw(input: Any, max_workspace: Any, scaling_workspace: Any, dtype: Any = ..., group_axis: Any = ..., quant_scale_alg: Any = ..., interleave: Any = ..., canonical_axis1: Any = ...) -> Any:
        """The bits of input in FP8E4M3FN, scaled by a power of two for each 32 along an axis, and those exponents."""

    @staticmethod
    def random(key0: Any, key1: Any, counter0: Any, counter1: Any, counter2: Any, counter3: Any, shape: Any, valid_shape: Any = ..., dtype: Any = ..., rounds: Any = ...) -> Any:
        """The bits of Philox4x32."""

    @staticmethod
    def read(input: Any, offset: Any) -> Any:
        """One element."""

    @staticmethod
    def recip(input: Any, high_precision: Any = ...) -> Any:
        """1 / input."""

    @staticmethod
    def reinterpret_view(input: Any, dtype: Any, shape: Any = ...) -> Any:
        """The same bytes as another type."""

    @staticmethod
    def relu(input: Any) -> Any:
        """The greater of input and 0."""

    @staticmethod
    def rem(lhs: Any, rhs: Any, tmp: Any) -> Any:
        """The remainder, with the sign of rhs."""

    @staticmethod
    def rems(lhs: Any, rhs: Any, tmp: Any) -> Any:
        """rem with a scalar."""

    @staticmethod
    def reshape(input: Any, shape: Any) -> Any:
        """The same elements in another shape."""

    @staticmethod
    def row_argmax(input: Any, tmp: Any = ...) -> Any:
        """The position of its first greatest."""

    @staticmethod
    def row_argmin(input: Any, tmp: Any = ...) -> Any:
        """The position of its first least."""

    @staticmethod
    def row_expand(lhs: Any, rhs: Any) -> Any:
        """rhs[i, 0], in the shape of lhs."""

    @staticmethod
    def row_expand_add(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
        """lhs[i, j] + rhs[i, 0]."""

    @staticmethod
    def row_expand_div(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] / rhs[i, 0]."""

    @staticmethod
    def row_expand_expdif(lhs: Any, rhs: Any) -> Any:
        """exp(lhs[i, j] − rhs[i, 0])."""

    @staticmethod
    def row_expand_max(lhs: Any, rhs: Any) -> Any:
        """The greater of lhs[i, j] and rhs[i, 0]."""

    @staticmethod
    def row_expand_min(lhs: Any, rhs: Any) -> Any:
        """The lesser of lhs[i, j] and rhs[i, 0]."""

    @staticmethod
    def row_expand_mul(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] × rhs[i, 0]."""

    @staticmethod
    def row_expand_sub(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] − rhs[i, 0]."""

    @staticmethod
    def row_max(input: Any, tmp: Any = ...) -> Any:
        """Its greatest."""

    @staticmethod
    def row_min(input: Any, tmp: Any = ...) -> Any:
        """Its least."""

    @staticmethod
    def row_prod(input: Any, tmp: Any = ...) -> Any:
        """Its product."""

    @staticmethod
    def row_sum(input: Any, tmp: Any = ...) -> Any:
        """The sum of each row's valid part."""

    @staticmethod
    def rsqrt(input: Any, tmp: Any = ...) -> Any:
        """1 / sqrt."""

    @staticmethod
    def scatter(target: Any, source: Any, index: Any) -> Any:
        """target, cleared, with source at these positions, which count through all its rows."""

    @staticmethod
    def scatter_mask(target: Any, source: Any, mask_pattern: Any) -> Any:
        """target, cleared, with source in the columns of a pattern."""

    @overload
    @staticmethod
    def scatter_update(input: Any, dim: Any, index: Any, source: Any) -> Any:
        """A copy of input, with the rows of source at these rows."""
    @overload
    @staticmethod
    def scatter_update(input: Any, index: Any, source: Any, dim: Any) -> Any:
        """A copy of input, with the rows of source at these rows."""

    @staticmethod
    def sel(mask: Any, lhs: Any, rhs: Any, tmp: Any) -> Any:
        """lhs where the mask's bit is set, else rhs."""

    @staticmethod
    def select(mask: Any, lhs: Any, rhs: Any) -> Any:
        """sel, in which either lhs or rhs may be a constant."""

    @staticmethod
    def sels(mask: Any, lhs: Any, tmp: Any, rhs: Any) -> Any:
        """sel with a scalar rhs."""

    @staticmethod
    def set_validshape(input: Any, valid_rows: Any, valid_cols: Any) -> Any:
        """The same bytes, with another valid part."""

    @staticmethod
    def shl(lhs: Any, rhs: Any) -> Any:
        """lhs shifted left."""

    @staticmethod
    def shls(lhs: Any, rhs: Any) -> Any:
        """shl with a scalar."""

    @staticmethod
    def shr(lhs: Any, rhs: Any) -> Any:
        """lhs shifted right, keeping its sign."""

    @staticmethod
    def shrs(lhs: Any, rhs: Any) -> Any:
        """shr with a scalar."""

    @staticmethod
    def sin(input: Any) -> Any:
        """The sine."""

    @staticmethod
    def slice(input: Any, shape: Any, offset: Any, valid_shape: Any = ..., drop_dims: Any = ..., pad_value: Any = ..., clamp: Any = ...) -> Any:
        """A window of input."""

    @staticmethod
    def sort32(input: Any, index: Any) -> Any:
        """Each 32 of a row as records of a value and its index, greatest first."""

    @staticmethod
    def sqrt(input: Any) -> Any:
        """The square root."""

    @staticmethod
    def store(source: Any, offset: Any, target: Any, shape: Any = ..., atomic: Any = ..., st_phase: Any = ...) -> Any:
        """target, with the tile's valid part written or added at offset."""

    @staticmethod
    def sub(lhs: Any, rhs: Any) -> Any:
        """lhs − rhs."""

    @staticmethod
    def subc(lhs: Any, rhs: Any, rhs2: Any) -> Any:
        """lhs − rhs + rhs2."""

    @staticmethod
    def subs(lhs: Any, rhs: Any) -> Any:
        """sub with a scalar."""

    @staticmethod
    def subsc(lhs: Any, rhs: Any, rhs2: Any) -> Any:
        """subc with a scalar rhs."""

    @staticmethod
    def tget_scale_addr(input: Any, *args: Any, **options: Any) -> Any:
        """input, which holds the scales of an MX product."""

    @staticmethod
    def tpop_from_aic(shape: Any = ..., dtype: Any = ..., split: Any = ..., lane_stride: Any = ..., id: Any = ...) -> Any:
        """This lane's half of the cube's next tile, or all of it."""

    @staticmethod
    def tpop_from_aiv(shape: Any = ..., dtype: Any = ..., split: Any = ..., id: Any = ...) -> Any:
        """The lanes' next halves, joined."""

    @staticmethod
    def tpush_to_aic(input: Any, split: Any = ..., id: Any = ...) -> Any:
        """Queues this lane's half for the cube."""

    @staticmethod
    def tpush_to_aiv(input: Any, split: Any = ..., lane_stride: Any = ..., id: Any = ...) -> Any:
        """Queues a tile for the vector lanes."""

    @staticmethod
    def tquant_mx_raw(input: Any, max_workspace: Any, scaling_workspace: Any, dtype: Any = ..., group_axis: Any = ..., quant_scale_alg: Any = ..., interleave: Any = ..., canonical_axis1: Any = ...) -> Any:
        """The bits of input in FP8E4M3FN, scaled by a power of two for each 32 along an axis, and those exponents."""

    @staticmethod
    def transpose(input: Any, axis1: Any, axis2: Any, tmp: Any = ...) -> Any:
        """input, with two axes swapped."""

    @staticmethod
    def transpose_view(input: Any) -> Any:
        """The same bytes, with the last two axes swapped."""

    @staticmethod
    def tri(diagonal: Any, shape: Any, valid_shape: Any = ..., dtype: Any = ..., upper: Any = ...) -> Any:
        """1 in a triangle, and 0 elsewhere."""

    @staticmethod
    def write(input: Any, offset: Any, value: Any) -> Any:
        """Sets one element."""

    @staticmethod
    def xor(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
        """Bitwise exclusive or."""

    @staticmethod
    def xors(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
        """xor with a scalar."""

class system:
    @staticmethod
    def aic_initialize_pipe(c2v_consumer_buf: Any = ..., v2c_consumer_buf: Any = ..., dir_mask: Any = ..., slot_size: Any = ..., slot_num: Any = ..., id: Any = ..., *args: Any, **options: Any) -> Any:
        """Gives a queue its ring: by default 8 slots, or 4 each way."""

    @staticmethod
    def aiv_initialize_pipe(c2v_consumer_buf: Any = ..., v2c_consumer_buf: Any = ..., dir_mask: Any = ..., slot_size: Any = ..., slot_num: Any = ..., id: Any = ..., *args: Any, **options: Any) -> Any:
        """Gives a queue its ring: by default 8 slots, or 4 each way."""

    @staticmethod
    def available_aiv_count() -> Any:
        """Its vector cores: twice as many."""

    @staticmethod
    def available_cluster_count() -> Any:
        """The cubes of a whole chip: 24, or 36 on a5."""

    @staticmethod
    def bar_all(*args: Any, **options: Any) -> Any:
        """Orders a core's pipes."""

    @staticmethod
    def bar_m(*args: Any, **options: Any) -> Any:
        """Orders a core's pipes."""

    @staticmethod
    def bar_v(*args: Any, **options: Any) -> Any:
        """Orders a core's pipes."""

    @staticmethod
    def cacheinvalid(*args: Any, **options: Any) -> Any:
        """Drops cache lines."""

    @staticmethod
    def fence(*args: Any, **options: Any) -> Any:
        """Waits for writes."""

    @staticmethod
    def import_peer_buffer(*args: Any, **options: Any) -> Any:
        """Names the other side's ring."""

    @overload
    @staticmethod
    def reserve_buffer(name: Any = ..., *, size: Any, base: Any = ...) -> Any:
        """Reserves a queue's ring."""
    @overload
    @staticmethod
    def reserve_buffer(name: Any = ..., *, size: Any, **options: Any) -> Any:
        """Reserves a queue's ring."""

    @staticmethod
    def set_ffts(*args: Any, **options: Any) -> Any:
        """Gives events room to work in."""

    @staticmethod
    def set_flag(*args: Any, **options: Any) -> Any:
        """Orders a core's pipes."""

    @staticmethod
    def sync_dst(*args: Any, **options: Any) -> Any:
        """Orders a core's pipes."""

    @staticmethod
    def sync_set(event_id: Any, pipe: Any = ..., ffts_mode: Any = ..., core_type: Any = ...) -> Any:
        """Signals the other half of the block."""

    @staticmethod
    def sync_src(*args: Any, **options: Any) -> Any:
        """Orders a core's pipes."""

    @staticmethod
    def sync_wait(event_id: Any, pipe: Any = ..., core_type: Any = ...) -> Any:
        """Waits for that signal; the cube waits for both lanes."""

    @staticmethod
    def syncall(core_type: Any = ..., mode: Any = ..., gm_workspace: Any = ..., used_cores: Any = ...) -> Any:
        """Waits until the cores of this kind in all blocks have come."""

    @staticmethod
    def task_dummy(*args: Any, **options: Any) -> Any:
        """A task that only waits."""

    @staticmethod
    def task_invalid(*args: Any, **options: Any) -> Any:
        """The id of no task."""

    @staticmethod
    def task_is_valid(*args: Any, **options: Any) -> Any:
        """Whether an id is that of a task, which only guards a dependency."""

    @staticmethod
    def tfree_to_aic(input: Any = ..., split: Any = ..., id: Any = ..., *args: Any, **options: Any) -> Any:
        """Releases a popped tile's slot; on a2a3 the pop has done so."""

    @staticmethod
    def tfree_to_aiv(input: Any = ..., split: Any = ..., id: Any = ..., *args: Any, **options: Any) -> Any:
        """Releases a popped tile's slot; on a2a3 the pop has done so."""

    @staticmethod
    def tpop_from_aic(shape: Any = ..., dtype: Any = ..., split: Any = ..., lane_stride: Any = ..., id: Any = ...) -> Any:
        """This lane's half of the cube's next tile, or all of it."""

    @staticmethod
    def tpop_from_aiv(shape: Any = ..., dtype: Any = ..., split: Any = ..., id: Any = ...) -> Any:
        """The lanes' next halves, joined."""

    @staticmethod
    def tpush_to_aic(input: Any, split: Any = ..., id: Any = ...) -> Any:
        """Queues this lane's half for the cube."""

    @staticmethod
    def tpush_to_aiv(input: Any, split: Any = ..., lane_stride: Any = ..., id: Any = ...) -> Any:
        """Queues a tile for the vector lanes."""

    @staticmethod
    def wait_flag(*args: Any, **options: Any) -> Any:
        """Orders a core's pipes."""

class array:
    @staticmethod
    def create(extent: Any, dtype: Any) -> Any:
        """An array of scalars."""

    @staticmethod
    def get_element(array: Any, index: Any) -> Any:
        """One of them."""

    @staticmethod
    def update_element(array: Any, index: Any, value: Any) -> Any:
        """The array, with one of them changed."""

class prefetch:
    @staticmethod
    def async_prefetch(*args: Any, **options: Any) -> Any:
        """Fills the cache ahead of time."""

    @staticmethod
    def make_context(*args: Any, **options: Any) -> Any:
        """Fills the cache ahead of time."""

    @staticmethod
    def session(*args: Any, **options: Any) -> Any:
        """Fills the cache ahead of time."""

    @staticmethod
    def wait(*args: Any, **options: Any) -> Any:
        """Fills the cache ahead of time."""
