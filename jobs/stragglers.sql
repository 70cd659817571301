-- Each function's time on each rank, against its median over the ranks of the same run. DuckDB and Spark both run this.
WITH totals AS (
    SELECT
        run,
        rank,
        run_name,
        coalesce(function, 'function ' || CAST(function_id AS STRING), 'unknown function') AS name,
        count(*) AS slices,
        sum(duration_us) AS total_us
    FROM slices
    GROUP BY ALL
),

medians AS (
    SELECT run, name, median(total_us) AS median_us FROM totals GROUP BY ALL
)

SELECT
    run,
    rank,
    run_name,
    name,
    slices,
    round(total_us, 3) AS total_us,
    round(median_us, 3) AS median_us,
    round(total_us - median_us, 3) AS excess_us
FROM totals JOIN medians USING (run, name)
-- A rank that waits long is held up by a straggler, so waits come last.
ORDER BY
    regexp_extract(
        replace(lower(name), 'async', ''),
        'wait|barrier|sync|recv|allreduce|allgather|alltoall|reducescatter|a2a|(^|_)(all_reduce|all_gather|all_?to_?all|reduce_scatter)',
        0
    ) <> '',
    excess_us DESC,
    run_name,
    name
