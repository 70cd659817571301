import pypto.language as pl


@pl.program
class Queues:
    @pl.function(type=pl.FunctionType.AIC)
    def cube(self, w: pl.Tensor[[16, 16], pl.FP16], out: pl.InOut[pl.Tensor[[16, 8], pl.FP32]]):
        pl.func_attr({"split": pl.SplitMode.UP_DOWN})
        own = pl.reserve_buffer(name="to_cube", size=4096, base=8192)
        other = pl.import_peer_buffer(name="to_lanes", peer_func="lanes")
        pl.aic_initialize_pipe(other, own, dir_mask=3, slot_size=1024)
        scaled: pl.Tile[[16, 16], pl.FP16, pl.Mem.Mat] = pl.tpop_from_aiv(split=1)
        left = pl.move(scaled, pl.Mem.Left)
        pl.tfree_to_aiv(scaled)
        right = pl.move(pl.load(w, [0, 0], [16, 16], target_memory=pl.Mem.Mat), pl.Mem.Right)
        product = pl.matmul(left, right)
        pl.tpush_to_aiv(product, split=1)

    @pl.function(type=pl.FunctionType.AIV)
    def lanes(self, w: pl.Tensor[[16, 16], pl.FP16], out: pl.InOut[pl.Tensor[[16, 8], pl.FP32]]):
        pl.func_attr({"split": pl.SplitMode.UP_DOWN})
        own = pl.reserve_buffer(name="to_lanes", size=4096, base=8192)
        other = pl.import_peer_buffer(name="to_cube", peer_func="cube")
        pl.aiv_initialize_pipe(own, other, dir_mask=3, slot_size=1024)
        lane = pl.tile.get_subblock_idx()
        number = pl.cast(pl.cast(lane, pl.INT32), pl.FP32)
        rows = pl.cast(pl.load(w, [lane * 8, 0], [8, 16]), pl.FP32)
        scaled = pl.cast(pl.mul(rows, number + 1.0), pl.FP16)
        pl.tpush_to_aic(scaled, split=1)
        half: pl.Tile[[8, 16], pl.FP32, pl.Mem.Vec] = pl.tpop_from_aic(split=1)
        marked = pl.add(half, number * 100.0)
        pl.tfree_to_aic(half)
        pl.store(pl.set_validshape(marked, 8, 8), [lane * 8, 0], out)

    @pl.function(type=pl.FunctionType.Group)
    def both(self, w: pl.Tensor[[16, 16], pl.FP16], out: pl.InOut[pl.Tensor[[16, 8], pl.FP32]]):
        pl.func_attr({"split": pl.SplitMode.UP_DOWN})
        self.cube(w, out)
        self.lanes(w, out)

    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, w: pl.Tensor[[16, 16], pl.FP16], out: pl.InOut[pl.Tensor[[16, 8], pl.FP32]]):
        self.both(w, out)
