//! Building a layer, or a part of one, outside any manifest: for checks, repairs and plans.

use crate::error::{Error, Result, Stop};
use crate::store::{KeyRange, KeySet, Layer, Stage, Store};
use crate::sweep::{Budget, Engine, Piece, Pipeline, Step, Sweep};
use crate::{Cancel, Depth};
use std::ops::ControlFlow;

pub(crate) struct Rebuilder<'a> {
    pub engine: &'a dyn Engine,
    pub store: &'a Store,
    pub pipeline: &'a Pipeline,
    pub budget: Budget,
    pub cancel: &'a Cancel,
    /// Whether new packs stay in memory while the store has room for them.
    pub resident: bool,
}

/// The two layers before the one being built, the nearer last. Before the start they are empty.
pub(crate) type Sources = [Layer; 2];

impl Rebuilder<'_> {
    /// The keys of `wanted` in the layer at `depth`.
    pub fn layer(&self, depth: Depth, sources: Sources, wanted: &KeySet) -> Result<Layer> {
        let mut layer = Layer::default();
        self.pieces(depth, sources, wanted, &mut |piece| {
            piece.pack.into_iter().for_each(|pack| layer.insert(pack));
            Ok(())
        })?;
        Ok(layer)
    }

    /// Like [`Rebuilder::layer`], but hands each piece to `take` as it is finished.
    pub fn pieces(
        &self,
        depth: Depth,
        [previous, current]: Sources,
        wanted: &KeySet,
        take: &mut dyn FnMut(Piece) -> Result<()>,
    ) -> Result<()> {
        let Self { store, budget, .. } = *self;
        if depth == Depth(0) {
            let mut draft = store.draft(depth, Stage::Layer);
            self.engine.seed(&mut draft);
            let pack = draft
                .seal(KeyRange::ALL)
                .map(|pack| store.add(pack, self.resident))
                .transpose()?;
            return take(Piece {
                covers: KeyRange::ALL,
                pack,
            });
        }
        let mut step = Step {
            store,
            depth,
            stage: Stage::Spill,
            previous,
            current,
            spill: Layer::default(),
            budget,
        };
        if self.engine.stages().contains(&Stage::Spill) {
            let mut spill = Layer::default();
            self.sweep(&step, KeySet::default(), &mut |piece| {
                piece.pack.into_iter().for_each(|pack| spill.insert(pack));
                Ok(())
            })?;
            step.spill = spill;
        }
        step.stage = Stage::Layer;
        self.sweep(&step, wanted.complement(), take)?;
        step.spill
            .packs()
            .iter()
            .try_for_each(|pack| store.delete(pack))
    }

    /// Sweeps every key that is not in `done`.
    fn sweep(
        &self,
        step: &Step,
        mut done: KeySet,
        take: &mut dyn FnMut(Piece) -> Result<()>,
    ) -> Result<()> {
        while let open = done.complement()
            && !open.ranges().is_empty()
        {
            let tasks = self.pipeline.plan(self.engine, step, &open)?;
            let mut verdict = Ok(());
            let sweep = Sweep {
                engine: self.engine,
                step,
                tasks: &tasks,
                resident: self.resident,
            };
            let swept = self.pipeline.run(sweep, &mut |piece| {
                if self.cancel.is_cancelled() {
                    verdict = Err(Error::Stopped(Stop::Cancelled));
                }
                if let Some(piece) = piece.filter(|_| verdict.is_ok()) {
                    done.insert(piece.covers);
                    verdict = take(piece);
                }
                if verdict.is_ok() {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            });
            verdict.and(swept)?;
        }
        Ok(())
    }
}
