//! Which of the queues' operations the program has put in order, by a clock for each queue and one for the host.
//! Time is counted in turns, of which each operation takes a run.

use super::stamp::FIRST_TURN;
use crate::place::Place;
use acc_abi::ASYNC_SYNC;
use std::collections::BTreeMap;
use std::ops::Range;

/// A device's number and a queue's.
pub type QueueName = (usize, i64);
/// For each queue, the turn before which its work is known to be over.
type Clock = BTreeMap<QueueName, i64>;

#[derive(Clone, Copy)]
pub struct Operation {
    pub queue: QueueName,
    pub place: Place,
    pub is_upload: bool,
}

pub struct Order {
    pub next_turn: i64,
    asynchronous: Vec<(Range<i64>, Operation)>,
    queues: BTreeMap<QueueName, Clock>,
    host: Clock,
}

impl Operation {
    pub fn is_asynchronous(&self) -> bool {
        self.queue.1 != ASYNC_SYNC
    }
}

impl Order {
    pub const fn new() -> Order {
        Order { next_turn: FIRST_TURN, asynchronous: Vec::new(), queues: BTreeMap::new(), host: BTreeMap::new() }
    }

    /// The operation has taken the turns up to `end`.
    pub fn record(&mut self, operation: Operation, end: i64) {
        let start = std::mem::replace(&mut self.next_turn, end);
        if operation.is_asynchronous() {
            self.asynchronous.push((start..end, operation));
            self.queues.entry(operation.queue).or_default().insert(operation.queue, end);
        }
    }

    /// Makes a queue, or without one the host, wait for what `first` has been given.
    pub fn wait(&mut self, waiter: Option<QueueName>, first: QueueName) {
        let Some(clock) = self.queues.get(&first).cloned() else { return };
        let waiter = waiter.map_or(&mut self.host, |waiter| self.queues.entry(waiter).or_default());
        for (queue, turn) in clock {
            let known = waiter.entry(queue).or_default();
            *known = turn.max(*known);
        }
    }

    pub fn asynchronous_operation(&self, turn: i64) -> Option<Operation> {
        let (turns, operation) =
            self.asynchronous.get(self.asynchronous.partition_point(|(turns, _)| turns.end <= turn))?;
        turns.contains(&turn).then_some(*operation)
    }

    /// The turn before which `queue`'s work comes before what another queue, or without one the host, does now.
    pub fn passed(&self, queue: QueueName, now: Option<QueueName>) -> i64 {
        let clocks = [Some(&self.host), now.and_then(|now| self.queues.get(&now))];
        clocks.into_iter().filter_map(|clock| clock?.get(&queue).copied()).max().unwrap_or(FIRST_TURN)
    }

    /// The operation that had this turn, if it may not be over.
    pub fn unordered(&self, turn: i64, now: Option<QueueName>) -> Option<Operation> {
        self.asynchronous_operation(turn).filter(|operation| turn >= self.passed(operation.queue, now))
    }
}
