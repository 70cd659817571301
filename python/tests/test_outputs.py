"""A kernel that is called from Python keeps the user's files in its build folder."""


def test_a_call_replaces_its_own_timeline_and_keeps_a_recorded_one(lab):
    lab.write(
        "script.py",
        """
        import warnings

        import numpy
        import tilescope.language as pl
        from tilescope.runtime import RunConfig

        @pl.jit
        def double(x: pl.Tensor, y: pl.Out[pl.Tensor]):
            with pl.at(level=pl.Level.CORE_GROUP):
                y[:] = pl.add(x, x)
            return y

        x, y = numpy.ones((16, 64), "float32"), numpy.zeros((16, 64), "float32")
        compiled = double.compile(x, y, config=RunConfig(save_kernels_dir="build"))
        records = compiled.output_dir / "dfx_outputs/chip_swimlane_records.json"
        notes = records.with_name("notes.txt")
        compiled(x, y, config=RunConfig(threads=1))
        notes.write_text("mine")
        compiled(x, y, config=RunConfig(threads=2))
        assert '"num_cores":2' in records.read_text() and notes.read_text() == "mine"

        records.write_text("from the device")
        with warnings.catch_warnings(record=True) as caught:
            compiled(x * 2, y)
        assert (y == 4).all() and records.read_text() == "from the device"
        assert "timeline-not-saved" in str(caught[0].message)
        """,
    )
    lab.with_package("script.py")


def test_a_call_that_dumps_its_arguments_can_be_replayed(lab):
    lab.write(
        "script.py",
        """
        import numpy
        import tilescope.language as pl
        from tilescope.runtime import RunConfig

        @pl.jit
        def double(x: pl.Tensor, y: pl.Out[pl.Tensor]):
            with pl.at(level=pl.Level.CORE_GROUP):
                y[:] = pl.add(x, x)
            return y

        x, y = numpy.full((16, 64), 3, "float32"), numpy.zeros((16, 64), "float32")
        double(x, y, config=RunConfig(save_kernels_dir="build", enable_dump_args=2))
        """,
    )
    lab.with_package("script.py")
    [task] = lab.ask("dump", "build")["runs"][0]["tasks"]
    means = [(argument["parameter"], argument["statistics"]["mean"]) for argument in task["arguments"]]
    assert (task["verdict"], means) == ("right", [("x", 3), ("y", 6)])
