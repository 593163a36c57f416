//! Files with wrong content under right checksums.

use super::image::Image;
use super::model::Model;
use super::scene::{DIR, manifest, on};
use crate::run::manifest::{COPIES, Manifest};
use crate::store::{Digest, Disk, Entry, Key, Store, checksum};
use crate::{Depth, Search};
use serde::Serialize;
use std::path::Path;
use std::sync::Arc;

pub fn with_manifest_text(image: &Image, text: &[u8]) -> Image {
    COPIES.iter().fold(image.clone(), |image, name| {
        image.with(&Path::new(DIR).join(name), Some(text))
    })
}

/// `image` with any JSON object sealed as its manifest.
pub fn with_manifest(image: &Image, object: &impl Serialize) -> Image {
    let rest = format!("\",{}\n", &serde_json::to_string(object).unwrap()[1..]);
    let text = format!(
        "{{\"puzgraph_checksum\":\"{}{rest}",
        Digest(checksum(rest.as_bytes()))
    );
    with_manifest_text(image, text.as_bytes())
}

pub fn store(model: &Model, manifest: &Manifest) -> Store {
    let disk = Disk {
        storage: Arc::new(model.clone()),
        dir: DIR.into(),
        writable: true,
    };
    Store::new(
        manifest.identity,
        vec![disk],
        on(model, Search::resume(DIR))
            .request
            .options
            .resources(1)
            .unwrap()
            .limits,
    )
}

/// `image` with the last pack of a layer written anew, each entry with the key and the bytes that `forge` gives it.
pub fn with_last_pack(
    image: &Image,
    depth: Depth,
    mut forge: impl FnMut(&Entry, &[u8]) -> (Key, Vec<u8>),
) -> Image {
    let (model, mut manifest) = (Model::sound(image), manifest(image).unwrap());
    let store = store(&model, &manifest);
    let layer = manifest.layers.get_mut(&depth).unwrap();
    let old = layer.packs().last().unwrap().clone();
    layer.remove(|pack| pack.checksum == old.checksum);
    let mut draft = store.draft(depth, old.stage);
    let copy = |entry: &Entry, bytes: &[u8]| {
        let (key, bytes) = forge(entry, bytes);
        draft.push(
            key,
            Key(key.0 + (entry.last.0 - entry.key.0)),
            entry.states,
            |out| out.extend_from_slice(&bytes),
        );
        Ok(())
    };
    store.scan(&old, copy).unwrap();
    draft.tally = old.tally.clone();
    layer.insert(store.add(draft.seal(old.covers).unwrap(), false).unwrap());
    with_manifest(&model.image(), &manifest)
}
