//! Makes files that have wrong content and right checksums, to test what lies behind the checksums.

use super::image::Image;
use super::model::Model;
use super::scenario::{DIR, manifest, on};
use crate::run::manifest::{COPIES, Manifest};
use crate::store::{Digest, Disk, Entry, Key, Placement, Store, checksum};
use crate::{Depth, Search};
use serde::Serialize;
use std::path::Path;
use std::sync::Arc;

/// `image` with `text` as every copy of its manifest.
pub fn with_manifest_text(image: &Image, text: &[u8]) -> Image {
    let mut image = image.clone();
    for name in COPIES {
        image = image.with(&Path::new(DIR).join(name), Some(text));
    }
    image
}

/// `image` with any JSON object as its manifest, under the right checksum.
pub fn with_manifest(image: &Image, object: &impl Serialize) -> Image {
    // The checksum is the object's first field, and covers all the text that follows its digits.
    let json = serde_json::to_string(object).unwrap();
    let after_opening_brace = &json[1..];
    let covered = format!("\",{after_opening_brace}\n");
    let digest = Digest(checksum(covered.as_bytes()));
    let text = format!("{{\"puzgraph_checksum\":\"{digest}{covered}");
    with_manifest_text(image, text.as_bytes())
}

/// A store through which a test can read and write the packs of the run in `model`.
pub fn store(model: &Model, manifest: &Manifest) -> Store {
    let disk = Disk {
        storage: Arc::new(model.clone()),
        dir: DIR.into(),
        writable: true,
    };
    let options = on(model, Search::resume(DIR)).request.options;
    let limits = options.resources(1).unwrap().limits;
    Store::new(manifest.identity, vec![disk], limits)
}

/// `image` with the last pack of a layer written again, and the manifest changed to match.
///
/// `forge` is given each entry and its bytes, and returns the key and the bytes to write instead.
pub fn with_last_pack(
    image: &Image,
    depth: Depth,
    forge: impl FnMut(&Entry, &[u8]) -> (Key, Vec<u8>),
) -> Image {
    with_last_pack_and_content(image, depth, forge, |_| None)
}

/// Like [`with_last_pack`], but each entry gets the checksum of its content that `content` returns.
pub fn with_last_pack_and_content(
    image: &Image,
    depth: Depth,
    mut forge: impl FnMut(&Entry, &[u8]) -> (Key, Vec<u8>),
    content: impl Fn(&Entry) -> Option<u64>,
) -> Image {
    let model = Model::sound(image);
    let mut manifest = manifest(image).unwrap();
    let store = store(&model, &manifest);
    let layer = manifest.layers.get_mut(&depth).unwrap();
    let old = layer.packs().last().unwrap().clone();
    layer.remove(|pack| pack.checksum == old.checksum);

    let mut draft = store.draft(depth, old.stage);
    let add_forged_entry = |entry: &Entry, bytes: &[u8]| {
        let (key, bytes) = forge(entry, bytes);
        let last = Key(key.0 + (entry.last.0 - entry.key.0));
        draft.push(key, last, entry.states, |out| {
            out.extend_from_slice(&bytes);
            content(entry)
        });
        Ok(())
    };
    store.scan(&old, add_forged_entry).unwrap();
    draft.count_states(|tally| tally.merge(&old.tally));
    let sealed = draft.seal(old.covers).unwrap().unwrap();
    layer.insert(store.add(sealed, Placement::FILE).unwrap());
    with_manifest(&model.image(), &manifest)
}
