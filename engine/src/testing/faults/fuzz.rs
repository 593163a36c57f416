//! Feeds mutated manifests and packs to everything that reads them, and checks that nothing panics.
//!
//! The mutations are seeded. The checksums are made right again after each one, so that the
//! parsers behind them are reached.

use crate::run::manifest::Manifest;
use crate::store::{Digest, Entry, Key, Pack, Tally, checksum};
use crate::sweep::Engine;
use crate::testing::forgery::{store, with_last_pack, with_manifest};
use crate::testing::image::Image;
use crate::testing::model::Model;
use crate::testing::scenario::{DIR, Scenario, manifest, on};
use crate::{Error, Keep, Kernel, Result, Run, Scrutiny, Search};
use fastrand::Rng;
use serde_json::{Value, json};
use std::ops::ControlFlow;
use std::path::Path;
use twox_hash::XxHash3_64;

/// The bytes at the start of a pack whose checksum seeds that of the index.
const PACK_HEADER_BYTES: usize = 40;
/// A pack ends with the offset of its index and with the index's checksum.
const PACK_TRAILER_BYTES: usize = 16;

/// Checks that `result` does not report a panic on another thread, and says whether it is `Ok`.
/// Any other error is a fair answer to damage.
fn assert_no_panic<T>(result: Result<T>) -> bool {
    if let Err(error @ Error::Thread(_)) = &result {
        panic!("{error}");
    }
    result.is_ok()
}

/// `bytes` with one or two random changes.
fn mutate(rng: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.usize(1..=2) {
        // Most lengths and masks are stored near the start or the end, so those get more changes.
        let near_start = rng.usize(..bytes.len().clamp(1, 24));
        let near_end = bytes.len().saturating_sub(near_start + 1);
        let anywhere = rng.usize(..bytes.len().max(1));
        let at = [near_start, near_end, anywhere][rng.usize(..3)];
        match rng.u8(..6) {
            _ if bytes.is_empty() => bytes.push(rng.u8(..)),
            0 => bytes.truncate(at),
            1 => {
                bytes.remove(at);
            }
            2 => {
                let inserted = vec![0xff; rng.usize(1..12)];
                bytes.splice(at..at, inserted);
            }
            3 => bytes[at] = [0, 1, 0x7f, 0x80, 0xff][rng.usize(..5)],
            _ => bytes[at] ^= 1 << rng.u8(..8),
        }
    }
    bytes
}

/// Adds to `all` the JSON pointer of `value`, which is `pointer`, and those of the values in it.
/// Of an array, only the first and last items are visited.
fn collect_pointers(value: &Value, pointer: String, all: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                collect_pointers(field, format!("{pointer}/{key}"), all);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                if index == 0 || index + 1 == items.len() {
                    collect_pointers(item, format!("{pointer}/{index}"), all);
                }
            }
        }
        _ => {}
    }
    all.push(pointer);
}

/// Values to put in the place of `value`: mostly extreme ones of the same type.
fn extremes(value: &Value) -> Vec<Value> {
    match value {
        Value::Number(number) => match number.as_u64() {
            Some(n) => [0, n + 1, n.wrapping_sub(1), 255, u32::MAX.into(), u64::MAX]
                .map(Value::from)
                .into(),
            None => vec![json!(-1.0), json!(1e308)],
        },
        Value::String(_) => vec![
            json!(""),
            json!("0"),
            json!("f".repeat(16)),
            json!("f".repeat(48)),
        ],
        Value::Array(items) => {
            let reversed = items.iter().rev().cloned().collect();
            vec![
                json!([]),
                json!(items.get(1..)),
                json!([&items[..], items].concat()),
                reversed,
            ]
        }
        Value::Bool(flag) => vec![json!(!flag)],
        _ => vec![json!({}), Value::Null, json!(u32::MAX)],
    }
}

/// Reads, repairs and resumes the run in `image`, and says whether it could be resumed.
fn use_in_every_way(image: &Image) -> bool {
    let search = || on(&Model::sound(image), Search::resume(DIR));
    if let Ok(run) = Run::open_with(DIR.as_ref(), search().request.options) {
        run.progress().time_left();
        let figures = run
            .summary()
            .map(|summary| (summary.total(), summary.mean()));
        assert_no_panic(figures);
        for depth in run.kept_layers() {
            assert_no_panic(run.read_layer(depth, drop));
            assert_no_panic(run.stream_layer(depth, |_| ControlFlow::Continue(())));
        }
    }
    assert_no_panic(search().repair(Scrutiny::Deep));
    assert_no_panic(search().max_depth(4).run())
}

#[test]
fn no_value_in_a_manifest_makes_a_panic() {
    let mut tried = 0;
    let mut resumed = 0;
    for scenario in [
        Scenario::block(3).keeping(Keep::Newest(2)),
        Scenario::general(2),
    ] {
        let image = scenario.midway();
        let sound = serde_json::to_value(manifest(&image).unwrap()).unwrap();
        assert!(use_in_every_way(&with_manifest(&image, &sound)));

        let mut pointers = Vec::new();
        collect_pointers(&sound, String::new(), &mut pointers);
        // The empty pointer is that of the whole manifest.
        for pointer in pointers.iter().filter(|pointer| !pointer.is_empty()) {
            for extreme in extremes(sound.pointer(pointer).unwrap()) {
                let mut forged = sound.clone();
                *forged.pointer_mut(pointer).unwrap() = extreme.clone();
                let forged_image = with_manifest(&image, &forged);
                match std::panic::catch_unwind(|| use_in_every_way(&forged_image)) {
                    Ok(true) => resumed += 1,
                    Ok(false) => {}
                    Err(_) => panic!("with {extreme} at {pointer}"),
                }
                tried += 1;
            }
        }
    }
    assert!(0 < resumed && resumed < tried);
    println!("points: {tried} forged manifests");
}

/// The disk after a quick search, whose packs are long enough to be compressed.
fn after_quick_search(scenario: &Scenario) -> (Image, Manifest) {
    let model = Model::sound(&Image::default());
    scenario.quick(&model).run().unwrap();
    (model.image(), manifest(&model.image()).unwrap())
}

/// A pack like `pack` with the given body and index, and the bytes of its file.
fn forge_pack(pack: &Pack, body: &[u8], index: &[u8]) -> (Pack, Vec<u8>) {
    let seed = checksum(&body[..PACK_HEADER_BYTES]);
    let index_checksum = XxHash3_64::oneshot_with_seed(seed, index);
    let bytes = [
        body,
        index,
        &pack.index_at.to_le_bytes(),
        &index_checksum.to_le_bytes(),
        // A scan looks at the parity only when it has met damage.
        &vec![0; pack.parity as usize],
    ]
    .concat();
    // A copy made through JSON has only what a manifest records of the pack.
    let mut forged = json!(pack);
    forged["checksum"] = json!(Digest(index_checksum));
    forged["bytes"] = json!(bytes.len());
    (serde_json::from_value(forged).unwrap(), bytes)
}

#[test]
fn no_index_makes_a_panic() {
    const ROUNDS: usize = 3000;
    let mut rng = Rng::with_seed(3);
    let (image, manifest) = after_quick_search(&Scenario::block(6));
    let pack = manifest.layer_back(1).packs()[0].clone();
    let bytes = image.bytes(&Path::new(DIR).join(pack.name())).unwrap();
    let index_end = bytes.len() - pack.parity as usize - PACK_TRAILER_BYTES;
    let (body, index) = bytes[..index_end].split_at(pack.index_at as usize);

    let mut accepted = 0;
    for round in 0..ROUNDS {
        // The first round changes nothing, to show that a forged pack can be read at all.
        let index = if round == 0 {
            index.to_vec()
        } else {
            mutate(&mut rng, index)
        };
        let (forged, bytes) = forge_pack(&pack, body, &index);
        let model = Model::sound(&image.with(&Path::new(DIR).join(forged.name()), Some(&bytes)));
        let was_read = assert_no_panic(store(&model, &manifest).scan(&forged, |_, _| Ok(())));
        assert!(
            was_read || round > 0,
            "the forger does not follow the format"
        );
        accepted += usize::from(was_read);
    }
    assert!(1 < accepted && accepted < ROUNDS);
    println!("points: {ROUNDS} forged indexes");
}

/// Every entry of every pack of a run, with its bytes.
fn all_entries(image: &Image, manifest: &Manifest) -> Vec<(Entry, Vec<u8>)> {
    let store = store(&Model::sound(image), manifest);
    let mut entries = Vec::new();
    for pack in manifest.packs() {
        let keep = |&entry: &Entry, bytes: &[u8]| {
            entries.push((entry, bytes.to_vec()));
            Ok(())
        };
        store.scan(pack, keep).unwrap();
    }
    entries
}

#[test]
fn no_segment_or_chunk_makes_a_panic_in_any_kernel() {
    let mut rng = Rng::with_seed(5);
    let mut tried = 0;
    let mut decoded = 0;
    for scenario in [Scenario::block(16), Scenario::general(8)] {
        let (image, manifest) = after_quick_search(&scenario);
        let entries = all_entries(&image, &manifest);
        let mut engines = Vec::new();
        for kernel in Kernel::available() {
            engines.push(manifest.engine(kernel, DIR.as_ref()).unwrap());
        }
        for _ in 0..5000 {
            let (mut entry, bytes) = entries[rng.usize(..entries.len())].clone();
            // One entry in eight also has a bit of its key flipped.
            if rng.u8(..8) == 0 {
                entry.key = Key::from(entry.key.low() ^ (1 << rng.u8(..64)));
            }
            let bytes = mutate(&mut rng, &bytes);
            let count = |engine: &dyn Engine| {
                let mut tally = Tally::default();
                let outcome = engine.count(&entry, &bytes, &mut tally);
                (outcome, tally)
            };
            let first = count(&*engines[0]);
            for engine in &engines[1..] {
                assert!(count(&**engine) == first, "the kernels disagree");
            }
            let (outcome, _) = first;
            decoded += usize::from(outcome.is_ok());
            tried += 1;
        }
    }
    assert!(0 < decoded && decoded < tried);
    println!("points: {tried} forged segments and chunks");
}

/// A forged segment that decodes is passed on to the kernels, which read through raw pointers.
#[test]
fn no_forged_segment_makes_a_search_panic() {
    const ROUNDS: usize = 150;
    let mut rng = Rng::with_seed(7);
    let mut points = 0;
    for scenario in [Scenario::block(10), Scenario::general(6)] {
        let (image, manifest) = after_quick_search(&scenario);
        let next = manifest.next_depth();
        for kernel in Kernel::available().into_iter().cycle().take(ROUNDS) {
            // The first or second entry is mutated, in a pack that the next layer is built from.
            let depth = next.back(rng.u32(1..=2)).unwrap();
            let mutated_index = rng.usize(..2);
            let mut index = 0;
            let forge = |entry: &Entry, bytes: &[u8]| {
                let bytes = if index == mutated_index {
                    mutate(&mut rng, bytes)
                } else {
                    bytes.to_vec()
                };
                index += 1;
                (entry.key, bytes)
            };
            let model = Model::sound(&with_last_pack(&image, depth, forge));
            let search = || on(&model, Search::resume(DIR)).kernel(kernel);
            let run = Run::open_with(DIR.as_ref(), search().request.options).unwrap();
            assert_no_panic(run.read_layer(depth, drop));
            assert_no_panic(run.stream_layer(depth, |_| ControlFlow::Continue(())));
            drop(run);
            assert_no_panic(search().max_depth(next).run());
            points += 1;
        }
    }
    println!("points: {points} searches from forged segments and chunks");
}
