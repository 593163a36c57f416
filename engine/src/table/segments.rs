//! Makes the segments of a table or a pattern database out of the layers' entries, and checks them.

use super::Coding;
use super::database::RowMaker;
use super::layers::Layers;
use super::payload::Payload;
use super::planes::PlaneMaker;
use crate::block::{Block, BlockEngine, OrderRun, PatternHash};
use crate::error::{Error, Malformed, Result};
use crate::guard::{Checked, Guard, Guards, Site, fingerprint};
use crate::store::{Entry, Extent, Key, KeyRange, Layer, Store};

/// The marks of the segment that is being made, with the engine that decodes the entries.
enum Marks<'a> {
    Planes(&'a BlockEngine, PlaneMaker),
    Rows(&'a BlockEngine<PatternHash>, RowMaker<'a>),
}

impl<'a> Marks<'a> {
    fn new(payload: &'a Payload) -> Self {
        match payload {
            Payload::Table(engine) => Self::Planes(engine, PlaneMaker::new(engine.blocks())),
            Payload::Database { engine, plan } => Self::Rows(engine, RowMaker::new(plan)),
        }
    }

    fn begin(&mut self, key: Key) {
        if let Self::Rows(_, rows) = self {
            rows.begin(key);
        }
    }

    /// Marks the states of an entry in one plane.
    fn add(&mut self, plane: usize, entry: &Entry, bytes: &[u8]) -> Result<(), Malformed> {
        match self {
            Self::Planes(engine, planes) => {
                let mut add = |_, number: usize, boards: &Block| planes.add(plane, number, boards);
                engine.for_each_block(entry, bytes, &mut add).map(drop)
            }
            Self::Rows(engine, rows) => {
                engine.for_each_order_run(entry, bytes, &mut |run: OrderRun| rows.add(plane, &run))
            }
        }
    }

    fn finish(&mut self, output: &mut Vec<u8>) {
        match self {
            Self::Planes(_, planes) => planes.finish(output),
            Self::Rows(_, rows) => rows.finish(output),
        }
    }
}

/// One thread's means of making segments.
pub(super) struct SegmentMaker<'a> {
    store: &'a Store,
    payload: &'a Payload,
    coding: Coding,
    marked: &'a [Layer],
    guards: Guards,
    marks: Marks<'a>,
}

impl<'a> SegmentMaker<'a> {
    pub fn new(layers: &'a Layers) -> Self {
        Self {
            store: layers.store(),
            payload: &layers.payload,
            coding: layers.coding,
            marked: &layers.marked,
            guards: layers.store().limits().guards,
            marks: Marks::new(&layers.payload),
        }
    }

    /// Makes the table's bytes for the consecutive segments with these `keys`.
    ///
    /// No board lies in two layers, so each board that was merged must have exactly one mark. The
    /// marks are counted in the finished bytes, after their fingerprint has been taken. Whenever a
    /// bit of them flips, it therefore changes either the count or the fingerprint.
    pub fn make(&mut self, keys: &[Key]) -> Result<Checked<Vec<u8>>> {
        let (bytes, expected) = match self.merge(keys) {
            // A bit that flips while an entry is decoded looks like damage, but only once.
            Err(Error::Damaged { .. }) => {
                self.marks = Marks::new(self.payload);
                self.merge(keys)?
            }
            merged => merged?,
        };
        let bytes = Checked::new(bytes);
        let mut rest = &bytes[..];
        for (&key, expected) in keys.iter().zip(expected) {
            let Some(segment) = rest.split_off(..self.payload.segment_bytes(key)) else {
                return Err(Guards::fault("the size of a segment of the table"));
            };
            let found = self.payload.marks(segment);
            if found != expected && self.guards.is_on(Guard::TableMarks) {
                return Err(Error::Mismatch {
                    what: "the number of boards that a segment of the table marks".into(),
                    expected: expected.to_string(),
                    found,
                });
            }
        }
        Ok(bytes)
    }

    /// The bytes of the segments, and the number of boards that the layers have for each.
    fn merge(&mut self, keys: &[Key]) -> Result<(Vec<u8>, Vec<u64>)> {
        let Self {
            store,
            payload,
            marked,
            ..
        } = *self;
        let range = KeyRange {
            start: payload.first_key(keys[0]),
            end: (keys[keys.len() - 1].low() + 1).into(),
        };
        let mut extents = Vec::new();
        for layer in marked {
            extents.extend(layer.extents(store, range)?);
        }
        let fingerprint_before = fingerprint_of(&extents);
        // This brings together the entries that the different layers have for one segment.
        extents.sort_by_key(|extent| extent.entry.key);
        let fetched = store.fetch(extents)?;

        let output_bytes = keys.iter().map(|&key| payload.segment_bytes(key)).sum();
        let mut output = Vec::with_capacity(output_bytes);
        let mut boards = Vec::with_capacity(keys.len());
        let extents = fetched.extents();
        let mut next = 0;
        for &key in keys {
            let own_keys = payload.first_key(key)..=key;
            let mut states = 0;
            self.marks.begin(key);
            while let Some(extent) = extents.get(next)
                && own_keys.contains(&extent.entry.key)
                && let Some(plane) = self.coding.plane(extent.pack.depth)
            {
                fetched.parse(next, |entry, bytes| self.marks.add(plane, entry, bytes))?;
                states += extent.entry.states;
                next += 1;
            }
            self.marks.finish(&mut output);
            boards.push(states);
        }
        self.guards.expose_bytes(Site::MergedSegments, &mut output);

        let intact = next == extents.len() && fingerprint_of(extents) == fingerprint_before;
        self.guards
            .require(Guard::Tasks, intact, "a list of the table's segments")?;
        Ok((output, boards))
    }
}

/// A fingerprint of the entries, which does not depend on their order.
fn fingerprint_of(extents: &[Extent]) -> u64 {
    let each = extents
        .iter()
        .map(|extent| fingerprint(&(extent.pack.depth.0, extent.entry)));
    each.fold(0, u64::wrapping_add)
}
