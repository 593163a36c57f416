//! Builds a layer, or a part of one, without recording it in a manifest. Checks, repairs and plans
//! do that; a search itself uses the driver in `run`.

use super::{Budget, Engine, Piece, Pipeline, Step, Sweep, seed_layer};
use crate::error::{Error, Result, Stop};
use crate::store::{Edges, KeySet, Layer, Placement, Stage, Store};
use crate::{Cancel, Depth};
use std::ops::ControlFlow;

/// All that is needed to build layers.
pub(crate) struct Rebuilder<'a> {
    pub engine: &'a dyn Engine,
    pub store: &'a Store,
    pub pipeline: &'a Pipeline,
    pub budget: Budget,
    pub cancel: &'a Cancel,
    pub placement: Placement,
}

/// The layers at `depth - 2` and `depth - 1`, from which the one at `depth` is built. A layer whose
/// depth would be below zero is empty.
pub(crate) type Sources = [Layer; 2];

impl Rebuilder<'_> {
    /// Builds the part of the layer at `depth` that has the keys of `wanted`.
    pub fn layer(&self, depth: Depth, sources: Sources, wanted: &KeySet) -> Result<Layer> {
        let mut layer = Layer::default();
        self.pieces(depth, sources, wanted, &mut collect_into(&mut layer))?;
        Ok(layer)
    }

    /// Like [`Rebuilder::layer`], but passes each piece to `on_piece` as soon as it is finished.
    /// Returns the edges that were counted, which are all of them only if all keys are wanted.
    pub fn pieces(
        &self,
        depth: Depth,
        [previous, current]: Sources,
        wanted: &KeySet,
        on_piece: &mut dyn FnMut(Piece) -> Result<()>,
    ) -> Result<Edges> {
        let mut edges = Edges::default();
        if depth == Depth(0) {
            on_piece(seed_layer(self.engine, self.store, self.placement)?)?;
            return Ok(edges);
        }
        let mut step = Step {
            store: self.store,
            depth,
            stage: Stage::Spill,
            previous,
            current,
            spill: Layer::default(),
            budget: self.budget,
        };
        if self.engine.stages().contains(&Stage::Spill) {
            // Any state may have a child among the wanted keys, so the whole spill is needed.
            let mut spill = Layer::default();
            self.sweep(
                &step,
                KeySet::default(),
                &mut edges,
                &mut collect_into(&mut spill),
            )?;
            step.spill = spill;
        }
        step.stage = Stage::Layer;
        self.sweep(&step, wanted.complement(), &mut edges, on_piece)?;
        self.store.delete_all(step.spill.packs())?;
        Ok(edges)
    }

    /// Sweeps every key that is not in `done`, and adds the moves that it counts to `edges`.
    fn sweep(
        &self,
        step: &Step,
        mut done: KeySet,
        edges: &mut Edges,
        on_piece: &mut dyn FnMut(Piece) -> Result<()>,
    ) -> Result<()> {
        loop {
            let open = done.complement();
            if open.ranges().is_empty() {
                return Ok(());
            }
            let tasks = self.pipeline.plan(self.engine, step, &open)?;
            let sweep = Sweep {
                engine: self.engine,
                step,
                tasks: &tasks,
                placement: self.placement,
            };
            let mut watch_result = Ok(());
            let sweep_result = self.pipeline.run(sweep, &mut |piece| {
                if watch_result.is_ok() && self.cancel.is_cancelled() {
                    watch_result = Err(Error::Stopped(Stop::Cancelled));
                }
                if watch_result.is_ok()
                    && let Some(piece) = piece
                {
                    done.insert(piece.covers);
                    edges.add(*piece.edges);
                    watch_result = on_piece(piece);
                }
                match watch_result {
                    Ok(()) => ControlFlow::Continue(()),
                    Err(_) => ControlFlow::Break(()),
                }
            });
            watch_result?;
            sweep_result?;
        }
    }
}

/// A receiver of pieces that puts their packs into `layer`.
fn collect_into(layer: &mut Layer) -> impl FnMut(Piece) -> Result<()> {
    move |piece| {
        if let Some(pack) = piece.pack {
            layer.insert(pack);
        }
        Ok(())
    }
}
