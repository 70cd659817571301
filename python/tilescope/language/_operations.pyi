# Generated from the table of operations.

from typing import Any

def add(lhs: Any, rhs: Any) -> Any:
    """lhs + rhs."""

def sub(lhs: Any, rhs: Any) -> Any:
    """lhs − rhs."""

def mul(lhs: Any, rhs: Any) -> Any:
    """lhs × rhs."""

def div(lhs: Any, rhs: Any, high_precision: Any = ...) -> Any:
    """lhs / rhs; integers round towards zero."""

def fmod(lhs: Any, rhs: Any) -> Any:
    """The remainder, with the sign of lhs."""

def maximum(lhs: Any, rhs: Any) -> Any:
    """The greater."""

def minimum(lhs: Any, rhs: Any) -> Any:
    """The lesser."""

def and_(lhs: Any, rhs: Any) -> Any:
    """Bitwise and."""

def or_(lhs: Any, rhs: Any) -> Any:
    """Bitwise or."""

def xor(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
    """Bitwise exclusive or."""

def shl(lhs: Any, rhs: Any) -> Any:
    """lhs shifted left."""

def shr(lhs: Any, rhs: Any) -> Any:
    """lhs shifted right, keeping its sign."""

def fmods(lhs: Any, rhs: Any) -> Any:
    """fmod with a scalar."""

def maximums(lhs: Any, rhs: Any) -> Any:
    """maximum with a scalar."""

def minimums(lhs: Any, rhs: Any) -> Any:
    """minimum with a scalar."""

def ands(lhs: Any, rhs: Any) -> Any:
    """and_ with a scalar."""

def ors(lhs: Any, rhs: Any) -> Any:
    """or_ with a scalar."""

def xors(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
    """xor with a scalar."""

def shls(lhs: Any, rhs: Any) -> Any:
    """shl with a scalar."""

def shrs(lhs: Any, rhs: Any) -> Any:
    """shr with a scalar."""

def lrelu(lhs: Any, rhs: Any) -> Any:
    """lhs where it is positive, else lhs × the scalar rhs."""

def prelu(lhs: Any, rhs: Any, tmp: Any) -> Any:
    """lhs where it is positive, else lhs × rhs."""

def addc(lhs: Any, rhs: Any, rhs2: Any) -> Any:
    """lhs + rhs + rhs2."""

def addsc(lhs: Any, rhs: Any, rhs2: Any) -> Any:
    """addc with a scalar rhs."""

def part_add(lhs: Any, rhs: Any) -> Any:
    """add where both are valid, else the one that is."""

def part_mul(lhs: Any, rhs: Any) -> Any:
    """mul, likewise."""

def part_max(lhs: Any, rhs: Any) -> Any:
    """maximum, likewise."""

def part_min(lhs: Any, rhs: Any) -> Any:
    """minimum, likewise."""

def cmp(lhs: Any, rhs: Any, cmp_type: Any = ...) -> Any:
    """=, ≠, <, ≤, >, ≥ for 0 to 5: 0 or 1 for tensors, a bit each for tiles."""

def cmps(lhs: Any, rhs: Any, cmp_type: Any = ...) -> Any:
    """cmp with a scalar."""

def sel(mask: Any, lhs: Any, rhs: Any, tmp: Any) -> Any:
    """lhs where the mask's bit is set, else rhs."""

def sels(mask: Any, lhs: Any, tmp: Any, rhs: Any) -> Any:
    """sel with a scalar rhs."""

def neg(input: Any) -> Any:
    """−input."""

def abs(input: Any) -> Any:
    """The absolute value."""

def not_(input: Any) -> Any:
    """Bitwise not."""

def exp(input: Any) -> Any:
    """e to the input."""

def log(input: Any, high_precision: Any = ...) -> Any:
    """The natural logarithm."""

def sin(input: Any) -> Any:
    """The sine."""

def cos(input: Any) -> Any:
    """The cosine."""

def sqrt(input: Any) -> Any:
    """The square root."""

def rsqrt(input: Any, tmp: Any = ..., high_precision: Any = ...) -> Any:
    """1 / sqrt."""

def recip(input: Any, high_precision: Any = ...) -> Any:
    """1 / input."""

def relu(input: Any) -> Any:
    """The greater of input and 0."""

def cast(input: Any, target_type: Any, mode: Any = ...) -> Any:
    """Another type; the default mode takes ties away from zero."""

def fillpad(input: Any, pad_value: Any = ...) -> Any:
    """Zero, the least or the greatest value outside the valid part."""

def fillpad_expand(input: Any, shape: Any, pad_value: Any = ...) -> Any:
    """fillpad into a larger shape."""

def row_expand(lhs: Any, rhs: Any) -> Any:
    """rhs[i, 0], in the shape of lhs."""

def row_expand_add(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
    """lhs[i, j] + rhs[i, 0]."""

def row_expand_sub(lhs: Any, rhs: Any) -> Any:
    """lhs[i, j] − rhs[i, 0]."""

def row_expand_mul(lhs: Any, rhs: Any) -> Any:
    """lhs[i, j] × rhs[i, 0]."""

def row_expand_div(lhs: Any, rhs: Any) -> Any:
    """lhs[i, j] / rhs[i, 0]."""

def row_expand_max(lhs: Any, rhs: Any) -> Any:
    """The greater of lhs[i, j] and rhs[i, 0]."""

def row_expand_min(lhs: Any, rhs: Any) -> Any:
    """The lesser of lhs[i, j] and rhs[i, 0]."""

def row_expand_expdif(lhs: Any, rhs: Any) -> Any:
    """exp(lhs[i, j] − rhs[i, 0])."""

def col_expand(lhs: Any, rhs: Any) -> Any:
    """rhs[0, j], in the shape of lhs."""

def col_expand_add(lhs: Any, rhs: Any) -> Any:
    """lhs[i, j] + rhs[0, j]."""

def col_expand_sub(lhs: Any, rhs: Any) -> Any:
    """lhs[i, j] − rhs[0, j]."""

def col_expand_mul(lhs: Any, rhs: Any) -> Any:
    """lhs[i, j] × rhs[0, j]."""

def col_expand_div(lhs: Any, rhs: Any) -> Any:
    """lhs[i, j] / rhs[0, j]."""

def col_expand_max(lhs: Any, rhs: Any) -> Any:
    """The greater of lhs[i, j] and rhs[0, j]."""

def col_expand_min(lhs: Any, rhs: Any) -> Any:
    """The lesser of lhs[i, j] and rhs[0, j]."""

def col_expand_expdif(lhs: Any, rhs: Any) -> Any:
    """exp(lhs[i, j] − rhs[0, j])."""

def expand_clone(input: Any, target: Any) -> Any:
    """target, with input repeated along its axes of one."""

def row_sum(input: Any, tmp: Any = ...) -> Any:
    """The sum of each row's valid part."""

def row_prod(input: Any, tmp: Any = ...) -> Any:
    """Its product."""

def row_max(input: Any, tmp: Any = ...) -> Any:
    """Its greatest."""

def row_min(input: Any, tmp: Any = ...) -> Any:
    """Its least."""

def row_argmax(input: Any, tmp: Any = ...) -> Any:
    """The position of its first greatest."""

def row_argmin(input: Any, tmp: Any = ...) -> Any:
    """The position of its first least."""

def col_sum(input: Any, tmp: Any = ...) -> Any:
    """The sum of each column's valid part, rounded at each step; in pairs with tmp."""

def col_prod(input: Any) -> Any:
    """Its product."""

def col_max(input: Any) -> Any:
    """Its greatest."""

def col_min(input: Any) -> Any:
    """Its least."""

def col_argmax(input: Any, tmp: Any = ...) -> Any:
    """The position of its first greatest."""

def col_argmin(input: Any, tmp: Any = ...) -> Any:
    """The position of its first least."""

def matmul(lhs: Any, rhs: Any, out_dtype: Any = ..., a_trans: Any = ..., b_trans: Any = ..., c_matrix_nz: Any = ...) -> Any:
    """lhs @ rhs, summed in FP32 or INT32."""

def batch_matmul(lhs: Any, rhs: Any) -> Any:
    """matmul for each of the leading indices."""

def matmul_bias(lhs: Any, rhs: Any, bias: Any) -> Any:
    """lhs @ rhs + bias."""

def gemv(lhs: Any, rhs: Any, acc_phase: Any = ...) -> Any:
    """matmul of one row."""

def gemv_bias(lhs: Any, rhs: Any, bias: Any, acc_phase: Any = ...) -> Any:
    """matmul_bias of one row."""

def matmul_acc(acc: Any, lhs: Any, rhs: Any, a_trans: Any = ..., b_trans: Any = ..., init_cond: Any = ...) -> Any:
    """acc + lhs @ rhs; without acc if init_cond holds."""

def gemv_acc(acc: Any, lhs: Any, rhs: Any, acc_phase: Any = ...) -> Any:
    """matmul_acc of one row."""

def reshape(input: Any, shape: Any) -> Any:
    """The same elements in another shape."""

def reinterpret_view(input: Any, dtype: Any, shape: Any = ...) -> Any:
    """The same bytes as another type."""

def set_validshape(input: Any, valid_rows: Any, valid_cols: Any) -> Any:
    """The same bytes, with another valid part."""

def no_dep(input: Any) -> Any:
    """input."""

def slice(input: Any, shape: Any, offset: Any, valid_shape: Any = ..., drop_dims: Any = ..., pad_value: Any = ..., clamp: Any = ...) -> Any:
    """A window of input."""

def assemble(target: Any, source: Any, offset: Any, atomic: Any = ...) -> Any:
    """target, with the valid part of source written or added at offset."""

def write(input: Any, offset: Any, value: Any) -> Any:
    """Sets one element."""

def move(input: Any, target_memory: Any, blayout: Any = ..., slayout: Any = ..., transpose: Any = ...) -> Any:
    """A copy in another space."""

def transpose(input: Any, axis1: Any, axis2: Any, tmp: Any = ...) -> Any:
    """input, with two axes swapped."""

def concat(lhs: Any, rhs: Any) -> Any:
    """The columns of both."""

def aiv_shard(input: Any, split: Any = ..., lane_stride: Any = ...) -> Any:
    """This vector lane's half."""

def aic_gather(input: Any, split: Any = ...) -> Any:
    """Both lanes' halves, joined."""

def full(shape: Any, dtype: Any, value: Any) -> Any:
    """One value everywhere."""

def expands(lhs: Any, rhs: Any) -> Any:
    """The scalar rhs, in the shape of lhs."""

def tri(diagonal: Any, shape: Any, valid_shape: Any = ..., dtype: Any = ..., upper: Any = ...) -> Any:
    """1 in a triangle, and 0 elsewhere."""

def load(input: Any, offset: Any, shape: Any, valid_shape: Any = ..., target_memory: Any = ..., clamp: Any = ..., transpose: Any = ...) -> Any:
    """The valid part of a tensor's window, as a tile."""

def store(source: Any, offset: Any, target: Any, shape: Any = ..., atomic: Any = ...) -> Any:
    """target, with the tile's valid part written or added at offset."""

def tpush_to_aiv(input: Any, split: Any = ..., lane_stride: Any = ..., id: Any = ...) -> Any:
    """Queues a tile for the vector lanes."""

def tpush_to_aic(input: Any, split: Any = ..., id: Any = ...) -> Any:
    """Queues this lane's half for the cube."""

def tpop_from_aic(shape: Any = ..., dtype: Any = ..., split: Any = ..., lane_stride: Any = ..., id: Any = ...) -> Any:
    """This lane's half of the cube's next tile, or all of it."""

def tpop_from_aiv(shape: Any = ..., dtype: Any = ..., split: Any = ..., id: Any = ...) -> Any:
    """The lanes' next halves, joined."""

def read(input: Any, offset: Any) -> Any:
    """One element."""

def dim(input: Any, axis: Any) -> Any:
    """One extent."""

def get_block_idx() -> Any:
    """The SPMD block's number."""

def get_block_num() -> Any:
    """How many blocks there are."""

def get_subblock_idx() -> Any:
    """The vector lane, 0 or 1."""

def reserve_buffer(*args: Any, **options: Any) -> Any:
    """Reserves a queue's ring."""

def import_peer_buffer(*args: Any, **options: Any) -> Any:
    """Names the other side's ring."""

def aic_initialize_pipe(*args: Any, **options: Any) -> Any:
    """Sets up a queue."""

def aiv_initialize_pipe(*args: Any, **options: Any) -> Any:
    """Sets up a queue."""

def tfree_to_aic(*args: Any, **options: Any) -> Any:
    """Releases a slot."""

def tfree_to_aiv(*args: Any, **options: Any) -> Any:
    """Releases a slot."""

def dump_tag(*args: Any, **options: Any) -> Any:
    """Marks a tensor for dumping."""

class tensor:
    @staticmethod
    def add(lhs: Any, rhs: Any) -> Any:
        """lhs + rhs."""

    @staticmethod
    def sub(lhs: Any, rhs: Any) -> Any:
        """lhs − rhs."""

    @staticmethod
    def mul(lhs: Any, rhs: Any) -> Any:
        """lhs × rhs."""

    @staticmethod
    def div(lhs: Any, rhs: Any, high_precision: Any = ...) -> Any:
        """lhs / rhs; integers round towards zero."""

    @staticmethod
    def fmod(lhs: Any, rhs: Any) -> Any:
        """The remainder, with the sign of lhs."""

    @staticmethod
    def maximum(lhs: Any, rhs: Any) -> Any:
        """The greater."""

    @staticmethod
    def minimum(lhs: Any, rhs: Any) -> Any:
        """The lesser."""

    @staticmethod
    def and_(lhs: Any, rhs: Any) -> Any:
        """Bitwise and."""

    @staticmethod
    def or_(lhs: Any, rhs: Any) -> Any:
        """Bitwise or."""

    @staticmethod
    def xor(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
        """Bitwise exclusive or."""

    @staticmethod
    def shl(lhs: Any, rhs: Any) -> Any:
        """lhs shifted left."""

    @staticmethod
    def shr(lhs: Any, rhs: Any) -> Any:
        """lhs shifted right, keeping its sign."""

    @staticmethod
    def adds(lhs: Any, rhs: Any) -> Any:
        """add with a scalar."""

    @staticmethod
    def subs(lhs: Any, rhs: Any) -> Any:
        """sub with a scalar."""

    @staticmethod
    def muls(lhs: Any, rhs: Any) -> Any:
        """mul with a scalar."""

    @staticmethod
    def divs(lhs: Any, rhs: Any) -> Any:
        """div with a scalar."""

    @staticmethod
    def fmods(lhs: Any, rhs: Any) -> Any:
        """fmod with a scalar."""

    @staticmethod
    def ands(lhs: Any, rhs: Any) -> Any:
        """and_ with a scalar."""

    @staticmethod
    def ors(lhs: Any, rhs: Any) -> Any:
        """or_ with a scalar."""

    @staticmethod
    def xors(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
        """xor with a scalar."""

    @staticmethod
    def shls(lhs: Any, rhs: Any) -> Any:
        """shl with a scalar."""

    @staticmethod
    def shrs(lhs: Any, rhs: Any) -> Any:
        """shr with a scalar."""

    @staticmethod
    def part_add(lhs: Any, rhs: Any) -> Any:
        """add where both are valid, else the one that is."""

    @staticmethod
    def part_mul(lhs: Any, rhs: Any) -> Any:
        """mul, likewise."""

    @staticmethod
    def part_max(lhs: Any, rhs: Any) -> Any:
        """maximum, likewise."""

    @staticmethod
    def part_min(lhs: Any, rhs: Any) -> Any:
        """minimum, likewise."""

    @staticmethod
    def cmp(lhs: Any, rhs: Any, cmp_type: Any = ...) -> Any:
        """=, ≠, <, ≤, >, ≥ for 0 to 5: 0 or 1 for tensors, a bit each for tiles."""

    @staticmethod
    def neg(input: Any) -> Any:
        """−input."""

    @staticmethod
    def abs(input: Any) -> Any:
        """The absolute value."""

    @staticmethod
    def not_(input: Any) -> Any:
        """Bitwise not."""

    @staticmethod
    def exp(input: Any) -> Any:
        """e to the input."""

    @staticmethod
    def log(input: Any, high_precision: Any = ...) -> Any:
        """The natural logarithm."""

    @staticmethod
    def sin(input: Any) -> Any:
        """The sine."""

    @staticmethod
    def cos(input: Any) -> Any:
        """The cosine."""

    @staticmethod
    def sqrt(input: Any) -> Any:
        """The square root."""

    @staticmethod
    def rsqrt(input: Any, tmp: Any = ..., high_precision: Any = ...) -> Any:
        """1 / sqrt."""

    @staticmethod
    def recip(input: Any, high_precision: Any = ...) -> Any:
        """1 / input."""

    @staticmethod
    def cast(input: Any, target_type: Any, mode: Any = ...) -> Any:
        """Another type; the default mode takes ties away from zero."""

    @staticmethod
    def fillpad(input: Any, pad_value: Any = ...) -> Any:
        """Zero, the least or the greatest value outside the valid part."""

    @staticmethod
    def fillpad_expand(input: Any, shape: Any, pad_value: Any = ...) -> Any:
        """fillpad into a larger shape."""

    @staticmethod
    def row_expand(lhs: Any, rhs: Any) -> Any:
        """rhs[i, 0], in the shape of lhs."""

    @staticmethod
    def row_expand_add(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
        """lhs[i, j] + rhs[i, 0]."""

    @staticmethod
    def row_expand_sub(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] − rhs[i, 0]."""

    @staticmethod
    def row_expand_mul(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] × rhs[i, 0]."""

    @staticmethod
    def row_expand_div(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] / rhs[i, 0]."""

    @staticmethod
    def row_expand_max(lhs: Any, rhs: Any) -> Any:
        """The greater of lhs[i, j] and rhs[i, 0]."""

    @staticmethod
    def row_expand_min(lhs: Any, rhs: Any) -> Any:
        """The lesser of lhs[i, j] and rhs[i, 0]."""

    @staticmethod
    def row_expand_expdif(lhs: Any, rhs: Any) -> Any:
        """exp(lhs[i, j] − rhs[i, 0])."""

    @staticmethod
    def col_expand(lhs: Any, rhs: Any) -> Any:
        """rhs[0, j], in the shape of lhs."""

    @staticmethod
    def col_expand_add(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] + rhs[0, j]."""

    @staticmethod
    def col_expand_sub(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] − rhs[0, j]."""

    @staticmethod
    def col_expand_mul(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] × rhs[0, j]."""

    @staticmethod
    def col_expand_div(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] / rhs[0, j]."""

    @staticmethod
    def col_expand_max(lhs: Any, rhs: Any) -> Any:
        """The greater of lhs[i, j] and rhs[0, j]."""

    @staticmethod
    def col_expand_min(lhs: Any, rhs: Any) -> Any:
        """The lesser of lhs[i, j] and rhs[0, j]."""

    @staticmethod
    def col_expand_expdif(lhs: Any, rhs: Any) -> Any:
        """exp(lhs[i, j] − rhs[0, j])."""

    @staticmethod
    def expand_clone(input: Any, target: Any) -> Any:
        """target, with input repeated along its axes of one."""

    @staticmethod
    def row_sum(input: Any, tmp: Any = ...) -> Any:
        """The sum of each row's valid part."""

    @staticmethod
    def row_prod(input: Any, tmp: Any = ...) -> Any:
        """Its product."""

    @staticmethod
    def row_max(input: Any, tmp: Any = ...) -> Any:
        """Its greatest."""

    @staticmethod
    def row_min(input: Any, tmp: Any = ...) -> Any:
        """Its least."""

    @staticmethod
    def row_argmax(input: Any, tmp: Any = ...) -> Any:
        """The position of its first greatest."""

    @staticmethod
    def row_argmin(input: Any, tmp: Any = ...) -> Any:
        """The position of its first least."""

    @staticmethod
    def col_sum(input: Any, tmp: Any = ...) -> Any:
        """The sum of each column's valid part, rounded at each step; in pairs with tmp."""

    @staticmethod
    def col_prod(input: Any) -> Any:
        """Its product."""

    @staticmethod
    def col_max(input: Any) -> Any:
        """Its greatest."""

    @staticmethod
    def col_min(input: Any) -> Any:
        """Its least."""

    @staticmethod
    def col_argmax(input: Any, tmp: Any = ...) -> Any:
        """The position of its first greatest."""

    @staticmethod
    def col_argmin(input: Any, tmp: Any = ...) -> Any:
        """The position of its first least."""

    @staticmethod
    def matmul(lhs: Any, rhs: Any, out_dtype: Any = ..., a_trans: Any = ..., b_trans: Any = ..., c_matrix_nz: Any = ...) -> Any:
        """lhs @ rhs, summed in FP32 or INT32."""

    @staticmethod
    def matmul_acc(acc: Any, lhs: Any, rhs: Any, a_trans: Any = ..., b_trans: Any = ..., init_cond: Any = ...) -> Any:
        """acc + lhs @ rhs; without acc if init_cond holds."""

    @staticmethod
    def reshape(input: Any, shape: Any) -> Any:
        """The same elements in another shape."""

    @staticmethod
    def reinterpret_view(input: Any, dtype: Any, shape: Any = ...) -> Any:
        """The same bytes as another type."""

    @staticmethod
    def set_validshape(input: Any, valid_rows: Any, valid_cols: Any) -> Any:
        """The same bytes, with another valid part."""

    @staticmethod
    def no_dep(input: Any) -> Any:
        """input."""

    @staticmethod
    def slice(input: Any, shape: Any, offset: Any, valid_shape: Any = ..., drop_dims: Any = ..., pad_value: Any = ..., clamp: Any = ...) -> Any:
        """A window of input."""

    @staticmethod
    def view(input: Any, shape: Any = ..., valid_shape: Any = ..., layout: Any = ...) -> Any:
        """reshape without a copy; slice, in old compilers."""

    @staticmethod
    def assemble(target: Any, source: Any, offset: Any, atomic: Any = ...) -> Any:
        """target, with the valid part of source written or added at offset."""

    @staticmethod
    def write(input: Any, offset: Any, value: Any) -> Any:
        """Sets one element."""

    @staticmethod
    def transpose(input: Any, axis1: Any, axis2: Any, tmp: Any = ...) -> Any:
        """input, with two axes swapped."""

    @staticmethod
    def concat(lhs: Any, rhs: Any) -> Any:
        """The columns of both."""

    @staticmethod
    def aiv_shard(input: Any, split: Any = ..., lane_stride: Any = ...) -> Any:
        """This vector lane's half."""

    @staticmethod
    def aic_gather(input: Any, split: Any = ...) -> Any:
        """Both lanes' halves, joined."""

    @staticmethod
    def full(shape: Any, dtype: Any, value: Any) -> Any:
        """One value everywhere."""

    @staticmethod
    def expands(lhs: Any, rhs: Any) -> Any:
        """The scalar rhs, in the shape of lhs."""

    @staticmethod
    def ci(start: Any, shape: Any, dtype: Any = ..., descending: Any = ...) -> Any:
        """start, start ± 1, and so on; also pl.arange."""

    @staticmethod
    def create(shape: Any, dtype: Any, target_memory: Any = ..., manual_dep: Any = ..., init_value: Any = ..., layout: Any = ..., transpose: Any = ..., flat_layout: Any = ...) -> Any:
        """Undefined content; also pl.create_tensor and pl.create_tile."""

    @staticmethod
    def read(input: Any, offset: Any) -> Any:
        """One element."""

    @staticmethod
    def dim(input: Any, axis: Any) -> Any:
        """One extent."""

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
    def alloc(*args: Any, **options: Any) -> Any:
        """Declares a buffer."""

    @staticmethod
    def dump_tag(*args: Any, **options: Any) -> Any:
        """Marks a tensor for dumping."""

class tile:
    @staticmethod
    def add(lhs: Any, rhs: Any) -> Any:
        """lhs + rhs."""

    @staticmethod
    def sub(lhs: Any, rhs: Any) -> Any:
        """lhs − rhs."""

    @staticmethod
    def mul(lhs: Any, rhs: Any) -> Any:
        """lhs × rhs."""

    @staticmethod
    def div(lhs: Any, rhs: Any, high_precision: Any = ...) -> Any:
        """lhs / rhs; integers round towards zero."""

    @staticmethod
    def fmod(lhs: Any, rhs: Any) -> Any:
        """The remainder, with the sign of lhs."""

    @staticmethod
    def maximum(lhs: Any, rhs: Any) -> Any:
        """The greater."""

    @staticmethod
    def minimum(lhs: Any, rhs: Any) -> Any:
        """The lesser."""

    @staticmethod
    def and_(lhs: Any, rhs: Any) -> Any:
        """Bitwise and."""

    @staticmethod
    def or_(lhs: Any, rhs: Any) -> Any:
        """Bitwise or."""

    @staticmethod
    def xor(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
        """Bitwise exclusive or."""

    @staticmethod
    def shl(lhs: Any, rhs: Any) -> Any:
        """lhs shifted left."""

    @staticmethod
    def shr(lhs: Any, rhs: Any) -> Any:
        """lhs shifted right, keeping its sign."""

    @staticmethod
    def adds(lhs: Any, rhs: Any) -> Any:
        """add with a scalar."""

    @staticmethod
    def subs(lhs: Any, rhs: Any) -> Any:
        """sub with a scalar."""

    @staticmethod
    def muls(lhs: Any, rhs: Any) -> Any:
        """mul with a scalar."""

    @staticmethod
    def divs(lhs: Any, rhs: Any) -> Any:
        """div with a scalar."""

    @staticmethod
    def fmods(lhs: Any, rhs: Any) -> Any:
        """fmod with a scalar."""

    @staticmethod
    def maximums(lhs: Any, rhs: Any) -> Any:
        """maximum with a scalar."""

    @staticmethod
    def minimums(lhs: Any, rhs: Any) -> Any:
        """minimum with a scalar."""

    @staticmethod
    def ands(lhs: Any, rhs: Any) -> Any:
        """and_ with a scalar."""

    @staticmethod
    def ors(lhs: Any, rhs: Any) -> Any:
        """or_ with a scalar."""

    @staticmethod
    def xors(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
        """xor with a scalar."""

    @staticmethod
    def shls(lhs: Any, rhs: Any) -> Any:
        """shl with a scalar."""

    @staticmethod
    def shrs(lhs: Any, rhs: Any) -> Any:
        """shr with a scalar."""

    @staticmethod
    def lrelu(lhs: Any, rhs: Any) -> Any:
        """lhs where it is positive, else lhs × the scalar rhs."""

    @staticmethod
    def prelu(lhs: Any, rhs: Any, tmp: Any) -> Any:
        """lhs where it is positive, else lhs × rhs."""

    @staticmethod
    def addc(lhs: Any, rhs: Any, rhs2: Any) -> Any:
        """lhs + rhs + rhs2."""

    @staticmethod
    def addsc(lhs: Any, rhs: Any, rhs2: Any) -> Any:
        """addc with a scalar rhs."""

    @staticmethod
    def part_add(lhs: Any, rhs: Any) -> Any:
        """add where both are valid, else the one that is."""

    @staticmethod
    def part_mul(lhs: Any, rhs: Any) -> Any:
        """mul, likewise."""

    @staticmethod
    def part_max(lhs: Any, rhs: Any) -> Any:
        """maximum, likewise."""

    @staticmethod
    def part_min(lhs: Any, rhs: Any) -> Any:
        """minimum, likewise."""

    @staticmethod
    def cmp(lhs: Any, rhs: Any, cmp_type: Any = ...) -> Any:
        """=, ≠, <, ≤, >, ≥ for 0 to 5: 0 or 1 for tensors, a bit each for tiles."""

    @staticmethod
    def cmps(lhs: Any, rhs: Any, cmp_type: Any = ...) -> Any:
        """cmp with a scalar."""

    @staticmethod
    def sel(mask: Any, lhs: Any, rhs: Any, tmp: Any) -> Any:
        """lhs where the mask's bit is set, else rhs."""

    @staticmethod
    def sels(mask: Any, lhs: Any, tmp: Any, rhs: Any) -> Any:
        """sel with a scalar rhs."""

    @staticmethod
    def neg(input: Any) -> Any:
        """−input."""

    @staticmethod
    def abs(input: Any) -> Any:
        """The absolute value."""

    @staticmethod
    def not_(input: Any) -> Any:
        """Bitwise not."""

    @staticmethod
    def exp(input: Any) -> Any:
        """e to the input."""

    @staticmethod
    def log(input: Any, high_precision: Any = ...) -> Any:
        """The natural logarithm."""

    @staticmethod
    def sin(input: Any) -> Any:
        """The sine."""

    @staticmethod
    def cos(input: Any) -> Any:
        """The cosine."""

    @staticmethod
    def sqrt(input: Any) -> Any:
        """The square root."""

    @staticmethod
    def rsqrt(input: Any, tmp: Any = ..., high_precision: Any = ...) -> Any:
        """1 / sqrt."""

    @staticmethod
    def recip(input: Any, high_precision: Any = ...) -> Any:
        """1 / input."""

    @staticmethod
    def relu(input: Any) -> Any:
        """The greater of input and 0."""

    @staticmethod
    def cast(input: Any, target_type: Any, mode: Any = ...) -> Any:
        """Another type; the default mode takes ties away from zero."""

    @staticmethod
    def fillpad(input: Any, pad_value: Any = ...) -> Any:
        """Zero, the least or the greatest value outside the valid part."""

    @staticmethod
    def fillpad_expand(input: Any, shape: Any, pad_value: Any = ...) -> Any:
        """fillpad into a larger shape."""

    @staticmethod
    def row_expand(lhs: Any, rhs: Any) -> Any:
        """rhs[i, 0], in the shape of lhs."""

    @staticmethod
    def row_expand_add(lhs: Any, rhs: Any, tmp: Any = ...) -> Any:
        """lhs[i, j] + rhs[i, 0]."""

    @staticmethod
    def row_expand_sub(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] − rhs[i, 0]."""

    @staticmethod
    def row_expand_mul(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] × rhs[i, 0]."""

    @staticmethod
    def row_expand_div(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] / rhs[i, 0]."""

    @staticmethod
    def row_expand_max(lhs: Any, rhs: Any) -> Any:
        """The greater of lhs[i, j] and rhs[i, 0]."""

    @staticmethod
    def row_expand_min(lhs: Any, rhs: Any) -> Any:
        """The lesser of lhs[i, j] and rhs[i, 0]."""

    @staticmethod
    def row_expand_expdif(lhs: Any, rhs: Any) -> Any:
        """exp(lhs[i, j] − rhs[i, 0])."""

    @staticmethod
    def col_expand(lhs: Any, rhs: Any) -> Any:
        """rhs[0, j], in the shape of lhs."""

    @staticmethod
    def col_expand_add(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] + rhs[0, j]."""

    @staticmethod
    def col_expand_sub(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] − rhs[0, j]."""

    @staticmethod
    def col_expand_mul(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] × rhs[0, j]."""

    @staticmethod
    def col_expand_div(lhs: Any, rhs: Any) -> Any:
        """lhs[i, j] / rhs[0, j]."""

    @staticmethod
    def col_expand_max(lhs: Any, rhs: Any) -> Any:
        """The greater of lhs[i, j] and rhs[0, j]."""

    @staticmethod
    def col_expand_min(lhs: Any, rhs: Any) -> Any:
        """The lesser of lhs[i, j] and rhs[0, j]."""

    @staticmethod
    def col_expand_expdif(lhs: Any, rhs: Any) -> Any:
        """exp(lhs[i, j] − rhs[0, j])."""

    @staticmethod
    def row_sum(input: Any, tmp: Any = ...) -> Any:
        """The sum of each row's valid part."""

    @staticmethod
    def row_prod(input: Any, tmp: Any = ...) -> Any:
        """Its product."""

    @staticmethod
    def row_max(input: Any, tmp: Any = ...) -> Any:
        """Its greatest."""

    @staticmethod
    def row_min(input: Any, tmp: Any = ...) -> Any:
        """Its least."""

    @staticmethod
    def row_argmax(input: Any, tmp: Any = ...) -> Any:
        """The position of its first greatest."""

    @staticmethod
    def row_argmin(input: Any, tmp: Any = ...) -> Any:
        """The position of its first least."""

    @staticmethod
    def col_sum(input: Any, tmp: Any = ...) -> Any:
        """The sum of each column's valid part, rounded at each step; in pairs with tmp."""

    @staticmethod
    def col_prod(input: Any) -> Any:
        """Its product."""

    @staticmethod
    def col_max(input: Any) -> Any:
        """Its greatest."""

    @staticmethod
    def col_min(input: Any) -> Any:
        """Its least."""

    @staticmethod
    def col_argmax(input: Any, tmp: Any = ...) -> Any:
        """The position of its first greatest."""

    @staticmethod
    def col_argmin(input: Any, tmp: Any = ...) -> Any:
        """The position of its first least."""

    @staticmethod
    def matmul(lhs: Any, rhs: Any, out_dtype: Any = ..., a_trans: Any = ..., b_trans: Any = ..., c_matrix_nz: Any = ...) -> Any:
        """lhs @ rhs, summed in FP32 or INT32."""

    @staticmethod
    def batch_matmul(lhs: Any, rhs: Any) -> Any:
        """matmul for each of the leading indices."""

    @staticmethod
    def matmul_bias(lhs: Any, rhs: Any, bias: Any) -> Any:
        """lhs @ rhs + bias."""

    @staticmethod
    def gemv(lhs: Any, rhs: Any, acc_phase: Any = ...) -> Any:
        """matmul of one row."""

    @staticmethod
    def gemv_bias(lhs: Any, rhs: Any, bias: Any, acc_phase: Any = ...) -> Any:
        """matmul_bias of one row."""

    @staticmethod
    def matmul_acc(acc: Any, lhs: Any, rhs: Any, a_trans: Any = ..., b_trans: Any = ..., init_cond: Any = ...) -> Any:
        """acc + lhs @ rhs; without acc if init_cond holds."""

    @staticmethod
    def batch_matmul_acc(acc: Any, lhs: Any, rhs: Any) -> Any:
        """matmul_acc for each of the leading indices."""

    @staticmethod
    def gemv_acc(acc: Any, lhs: Any, rhs: Any, acc_phase: Any = ...) -> Any:
        """matmul_acc of one row."""

    @staticmethod
    def reshape(input: Any, shape: Any) -> Any:
        """The same elements in another shape."""

    @staticmethod
    def transpose_view(input: Any) -> Any:
        """The same bytes, with the last two axes swapped."""

    @staticmethod
    def reinterpret_view(input: Any, dtype: Any, shape: Any = ...) -> Any:
        """The same bytes as another type."""

    @staticmethod
    def set_validshape(input: Any, valid_rows: Any, valid_cols: Any) -> Any:
        """The same bytes, with another valid part."""

    @staticmethod
    def slice(input: Any, shape: Any, offset: Any, valid_shape: Any = ..., drop_dims: Any = ..., pad_value: Any = ..., clamp: Any = ...) -> Any:
        """A window of input."""

    @staticmethod
    def assemble(target: Any, source: Any, offset: Any, atomic: Any = ...) -> Any:
        """target, with the valid part of source written or added at offset."""

    @staticmethod
    def write(input: Any, offset: Any, value: Any) -> Any:
        """Sets one element."""

    @staticmethod
    def fillpad_inplace(input: Any, pad_value: Any = ...) -> Any:
        """fillpad, in place."""

    @staticmethod
    def move(input: Any, target_memory: Any, blayout: Any = ..., slayout: Any = ..., transpose: Any = ...) -> Any:
        """A copy in another space."""

    @staticmethod
    def extract(input: Any, index_row: Any, index_col: Any, shape: Any, target_memory: Any = ...) -> Any:
        """A copy of a window."""

    @staticmethod
    def transpose(input: Any, axis1: Any, axis2: Any, tmp: Any = ...) -> Any:
        """input, with two axes swapped."""

    @staticmethod
    def concat(lhs: Any, rhs: Any) -> Any:
        """The columns of both."""

    @staticmethod
    def aiv_shard(input: Any, split: Any = ..., lane_stride: Any = ...) -> Any:
        """This vector lane's half."""

    @staticmethod
    def aic_gather(input: Any, split: Any = ...) -> Any:
        """Both lanes' halves, joined."""

    @staticmethod
    def full(shape: Any, dtype: Any, value: Any) -> Any:
        """One value everywhere."""

    @staticmethod
    def expands(lhs: Any, rhs: Any) -> Any:
        """The scalar rhs, in the shape of lhs."""

    @staticmethod
    def ci(start: Any, shape: Any, dtype: Any = ..., descending: Any = ...) -> Any:
        """start, start ± 1, and so on; also pl.arange."""

    @staticmethod
    def tri(diagonal: Any, shape: Any, valid_shape: Any = ..., dtype: Any = ..., upper: Any = ...) -> Any:
        """1 in a triangle, and 0 elsewhere."""

    @staticmethod
    def create(shape: Any, dtype: Any, target_memory: Any = ..., manual_dep: Any = ..., init_value: Any = ..., layout: Any = ..., transpose: Any = ..., flat_layout: Any = ...) -> Any:
        """Undefined content; also pl.create_tensor and pl.create_tile."""

    @staticmethod
    def load(input: Any, offset: Any, shape: Any, valid_shape: Any = ..., target_memory: Any = ..., clamp: Any = ..., transpose: Any = ...) -> Any:
        """The valid part of a tensor's window, as a tile."""

    @staticmethod
    def store(source: Any, offset: Any, target: Any, shape: Any = ..., atomic: Any = ...) -> Any:
        """target, with the tile's valid part written or added at offset."""

    @staticmethod
    def tpush_to_aiv(input: Any, split: Any = ..., lane_stride: Any = ..., id: Any = ...) -> Any:
        """Queues a tile for the vector lanes."""

    @staticmethod
    def tpush_to_aic(input: Any, split: Any = ..., id: Any = ...) -> Any:
        """Queues this lane's half for the cube."""

    @staticmethod
    def tpop_from_aic(shape: Any = ..., dtype: Any = ..., split: Any = ..., lane_stride: Any = ..., id: Any = ...) -> Any:
        """This lane's half of the cube's next tile, or all of it."""

    @staticmethod
    def tpop_from_aiv(shape: Any = ..., dtype: Any = ..., split: Any = ..., id: Any = ...) -> Any:
        """The lanes' next halves, joined."""

    @staticmethod
    def read(input: Any, offset: Any) -> Any:
        """One element."""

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
    def alloc(*args: Any, **options: Any) -> Any:
        """Declares a buffer."""
