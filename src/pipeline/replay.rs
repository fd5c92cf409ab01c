//! What an archive must say for Fossilize's replayer to build its pipeline.

use super::description::{LISTED_FEATURES, Pipeline, Struct};
use super::rules::{AnyDevice, PipelineRules};

impl Pipeline {
    /// Those of [`LISTED_FEATURES`] that its stages and state make us enable, listed or not.
    pub(super) fn implied_features(&self) -> Vec<Struct> {
        let bare = Pipeline {
            features: Struct::new(self.features.kind.name),
            enabled: None,
            ..self.clone()
        };
        let device = AnyDevice::default();
        let setup = PipelineRules::of(&bare).and_then(|rules| rules.setup(&device));
        let mut all = setup.map_or_else(|_| Vec::new(), |it| it.features);
        all.retain(|it| LISTED_FEATURES.contains(&it.kind.name));
        all
    }

    /// For a derived pipeline, which lists none of them yet.
    pub fn listing_its_features(mut self) -> Pipeline {
        let mut links = Vec::from_iter(self.features.children("pNext").cloned());
        links.extend(self.implied_features());
        if !links.is_empty() {
            self.features.set("pNext", links);
        }
        self
    }
}
