//! A tree of cancellation flags whose watchers react at once, without polling.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use super::locked;

type Action = Arc<dyn Fn() + Send + Sync>;

/// A request to give up. Clones share one flag.
#[derive(Clone, Default)]
pub struct Cancel(Arc<Node>);

#[derive(Default)]
struct Node {
    cancelled: AtomicBool,
    parent: Option<Cancel>,
    actions: Mutex<Vec<Action>>,
}

impl Cancel {
    /// Cancels this handle and its descendants.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::SeqCst);
        // Actions run under the lock, so that none outlives its `Watch`.
        for action in locked(&self.0.actions).drain(..) {
            action();
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.lineage()
            .any(|node| node.cancelled.load(Ordering::SeqCst))
    }

    /// A handle that can be cancelled alone, and is also cancelled when this one is.
    pub fn child(&self) -> Cancel {
        Cancel(Arc::new(Node {
            parent: Some(self.clone()),
            ..Node::default()
        }))
    }

    /// Runs `action` at least once if this handle is cancelled before the result is dropped.
    pub(super) fn watch(&self, action: impl Fn() + Send + Sync + 'static) -> Watch<'_> {
        let action: Action = Arc::new(action);
        for node in self.lineage() {
            locked(&node.actions).push(action.clone());
        }
        if self.is_cancelled() {
            action();
        }
        Watch {
            cancel: self,
            action,
        }
    }

    /// Waits for at most `time` to be cancelled.
    pub(super) fn comes_within(&self, time: Duration) -> bool {
        let (sender, cancelled) = mpsc::channel();
        let _watch = self.watch(move || _ = sender.send(()));
        cancelled.recv_timeout(time).is_ok()
    }

    fn lineage(&self) -> impl Iterator<Item = &Node> {
        std::iter::successors(Some(&*self.0), |node| {
            node.parent.as_ref().map(|parent| &*parent.0)
        })
    }
}

pub(super) struct Watch<'a> {
    cancel: &'a Cancel,
    action: Action,
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        for node in self.cancel.lineage() {
            locked(&node.actions).retain(|action| !Arc::ptr_eq(action, &self.action));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cancelling_reaches_descendants_only() {
        let root = Cancel::default();
        let (left, right) = (root.child(), root.child());
        let leaf = left.child();
        left.cancel();
        assert!(leaf.is_cancelled() && left.child().is_cancelled());
        assert!(!root.is_cancelled() && !right.is_cancelled());
    }

    #[test]
    fn only_live_watches_act() {
        let root = Cancel::default();
        let child = root.child();
        let (sender, acted) = mpsc::channel();
        let watch = |name| {
            let sender = sender.clone();
            child.watch(move || sender.send(name).unwrap())
        };
        drop(watch("dropped"));
        let _early = watch("early");
        root.cancel();
        let _late = watch("late");
        assert_eq!(acted.try_iter().collect::<Vec<_>>(), ["early", "late"]);
    }
}
