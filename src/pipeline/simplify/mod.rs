//! Ways to make a pipeline's state plainer.
//!
//! Each keeps the state consistent in itself. Whether the stages can do without what it takes is
//! for the rules to say.

mod attachments;
mod enabled;
mod resources;
mod settings;
mod stages;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::description::{Pipeline, Struct, Value};

pub struct Simplification {
    /// What it takes away, in words.
    pub what: String,
    /// It only does at once what others do in turn, or tidies up after them.
    pub is_shortcut: bool,
    change: Change,
}

enum Change {
    Replace { old: Struct, new: Struct },
    Enable(Option<Arc<[String]>>),
}

/// Collects the replacements for one structure.
struct Options<'a> {
    old: &'a Struct,
    all: &'a mut Vec<Simplification>,
}

impl Options<'_> {
    fn add(&mut self, what: impl Into<String>, new: Struct) {
        self.push(what.into(), false, new);
    }

    fn shortcut(&mut self, what: &str, new: Struct) {
        self.push(what.to_owned(), true, new);
    }

    fn push(&mut self, what: String, is_shortcut: bool, new: Struct) {
        let old = self.old.clone();
        self.all.extend((new != old).then_some(Simplification {
            what,
            is_shortcut,
            change: Change::Replace { old, new },
        }));
    }
}

impl Pipeline {
    /// Those that spare the work on a whole stage.
    pub fn stage_removals(&self) -> Vec<Simplification> {
        let mut all = Vec::new();
        let old = &self.info;
        stages::options(self, &mut Options { old, all: &mut all });
        all
    }

    pub fn simplifications(&self) -> Vec<Simplification> {
        let mut all = self.stage_removals();
        // A library must agree with the others, of which a change to one alone knows nothing.
        if self.parts().len() == 1 {
            let old = &self.info;
            attachments::options(&mut Options { old, all: &mut all });
            resources::of_pipeline(self, &mut Options { old, all: &mut all });
        }
        let implied = self.implied_features();
        let roots = [&self.info, &self.features, &self.application];
        for old in roots.into_iter().flat_map(Struct::descendants) {
            let options = &mut Options { old, all: &mut all };
            resources::options(self, options);
            settings::options(self, &implied, options);
        }
        all.extend(self.enabled.iter().flat_map(|it| enabled::options(it)));
        all
    }

    pub fn simplified(&self, by: &Simplification) -> Pipeline {
        match &by.change {
            Change::Replace { old, new } => self.with_replaced(old, new),
            Change::Enable(names) => Pipeline {
                enabled: names.clone(),
                ..self.clone()
            },
        }
    }
}

impl Struct {
    /// Without one item of a list, if it has such a list.
    fn without(mut self, key: &str, index: usize) -> Struct {
        let mut items = self.get(key).items().to_vec();
        if index < items.len() {
            items.remove(index);
            let is_chain_gone = key == "pNext" && items.is_empty();
            self.set(key, (!is_chain_gone).then_some(Value::List(items)));
        }
        self
    }

    /// With `change` made to itself and to all that it leads to.
    fn changed(&self, mut change: impl FnMut(&mut Struct)) -> Struct {
        let mut new = self.clone();
        new.change_all(&mut change);
        new
    }
}
