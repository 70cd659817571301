# pypto.program: Case
import pypto.language as pl


@pl.program
class Case:
    @pl.function(type=pl.FunctionType.AIV)
    def main(self, x: pl.Tensor[[16, 64], pl.FP32], y: pl.Out[pl.Tensor[[16, 64], pl.FP32]]):
        first: pl.Tile[[16, 64], pl.FP32, pl.Mem.Vec] = pl.tile.load(x, [0, 0], [16, 64], target_memory=pl.Mem.Vec)
        needed: pl.Tile[[16, 64], pl.FP32, pl.Mem.Vec] = pl.tile.move(first, target_memory=pl.Mem.Vec)
        pl.tile.write(needed, [0, 0], 1.0)
        total: pl.Tile[[16, 64], pl.FP32, pl.Mem.Vec] = pl.tile.add(first, needed)
        needless: pl.Tile[[16, 64], pl.FP32, pl.Mem.Vec] = pl.tile.move(total, target_memory=pl.Mem.Vec)
        pl.tile.store(needless, [0, 0], y)
