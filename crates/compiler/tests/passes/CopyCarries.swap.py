# pypto.program: Case
import pypto.language as pl


@pl.program
class Case:
    @pl.function(type=pl.FunctionType.AIV)
    def main(self, x: pl.Tensor[[16, 64], pl.FP32], y: pl.Out[pl.Tensor[[16, 64], pl.FP32]]):
        first: pl.Tile[[16, 64], pl.FP32, pl.Mem.Vec] = pl.tile.load(x, [0, 0], [16, 64], target_memory=pl.Mem.Vec)
        for i, (older, newer) in pl.range(4, init_values=(first, first)):
            total: pl.Tile[[16, 64], pl.FP32, pl.Mem.Vec] = pl.tile.add(older, newer)
            last_older, last_newer = pl.yield_(newer, total)
        pl.tile.store(last_newer, [0, 0], y)
