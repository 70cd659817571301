//! Works on several items at once, and hands on their results in order.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::mpsc::{self, SyncSender};

use tilescope_model::lock;

/// For each thread. It bounds the memory, and the work that is wasted after a break.
const ITEMS_AHEAD: usize = 8;

/// Calls `take` on this thread, until it breaks.
///
/// Each worker has a thread pool to itself. In a shared one, a worker that fills a cache could take up another item
/// while it waits, and that item could wait for the same cache.
pub(super) fn map_in_order<T: Send, U: Send, Stop>(
    mut items: impl Iterator<Item = T>,
    map: impl Fn(T) -> U + Sync,
    mut take: impl FnMut(U) -> ControlFlow<Stop>,
) -> ControlFlow<Stop> {
    // A single item can use all cores.
    if items.size_hint().1.is_some_and(|count| count <= 1) {
        return items.map(map).try_for_each(take);
    }

    let threads = rayon::current_num_threads();
    let (to_workers, work) = mpsc::channel::<(T, SyncSender<U>)>();
    let work = Mutex::new(work);
    let next_work = || lock(&work).recv();
    let work_on = || {
        while let Ok((item, reply)) = next_work() {
            // After a break nobody waits for it.
            let _ = reply.send(map(item));
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| match rayon::ThreadPoolBuilder::new().num_threads(1).build() {
                Ok(pool) => pool.install(work_on),
                Err(_) => work_on(),
            });
        }
        // The workers end when this is dropped.
        let to_workers = to_workers;
        let mut pending = VecDeque::new();
        loop {
            for item in items.by_ref().take(threads * ITEMS_AHEAD - pending.len()) {
                let (reply, result) = mpsc::sync_channel(1);
                let _ = to_workers.send((item, reply));
                pending.push_back(result);
            }
            // A result is missing only after a panic, which the scope passes on.
            let Some(Ok(result)) = pending.pop_front().map(|result| result.recv()) else {
                return ControlFlow::Continue(());
            };
            take(result)?;
        }
    })
}
