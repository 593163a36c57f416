//! Seeded fuzzing of the readers. Checksums are made right again, so that the parsers behind them are reached.

use crate::run::manifest::Manifest;
use crate::store::{Digest, Entry, Key, Pack, Tally, checksum};
use crate::testing::forgery::{store, with_last_pack, with_manifest};
use crate::testing::image::Image;
use crate::testing::model::Model;
use crate::testing::scene::{DIR, Scene, manifest, on};
use crate::{Error, Keep, Kernel, Result, Run, Scrutiny, Search};
use fastrand::Rng;
use serde_json::{Value, json};
use std::path::Path;
use twox_hash::XxHash3_64;

/// Damage may give any error but that of a panic.
fn survived<T>(result: Result<T>) -> bool {
    assert!(
        !matches!(&result, Err(Error::Thread(_))),
        "{}",
        result.as_ref().err().unwrap()
    );
    result.is_ok()
}

fn mutate(rng: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.usize(1..=2) {
        // Lengths and masks crowd the two ends.
        let near = rng.usize(..bytes.len().clamp(1, 24));
        let at = [
            near,
            bytes.len().saturating_sub(near + 1),
            rng.usize(..bytes.len().max(1)),
        ][rng.usize(..3)];
        match rng.u8(..6) {
            _ if bytes.is_empty() => bytes.push(rng.u8(..)),
            0 => bytes.truncate(at),
            1 => _ = bytes.remove(at),
            2 => _ = bytes.splice(at..at, [0xff].repeat(rng.usize(1..12))),
            3 => bytes[at] = [0, 1, 0x7f, 0x80, 0xff][rng.usize(..5)],
            _ => bytes[at] ^= 1 << rng.u8(..8),
        }
    }
    bytes
}

/// The JSON pointers of a value and of all within it.
fn pointers(value: &Value, pointer: String, all: &mut Vec<String>) {
    match value {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, it)| pointers(it, format!("{pointer}/{key}"), all)),
        Value::Array(items) => {
            let ends = items
                .iter()
                .enumerate()
                .filter(|&(at, _)| at == 0 || at + 1 == items.len());
            ends.for_each(|(at, it)| pointers(it, format!("{pointer}/{at}"), all));
        }
        _ => {}
    }
    all.push(pointer);
}

/// Values of the same type, at its edges.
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

/// Does all that a user might with a run, and says whether it could be resumed.
fn use_in_every_way(image: &Image) -> bool {
    let search = || on(&Model::sound(image), Search::resume(DIR));
    if let Ok(run) = Run::open_with(DIR.as_ref(), search().request.options) {
        run.progress().time_left();
        survived(
            run.summary()
                .map(|summary| (summary.total(), summary.mean())),
        );
        run.kept_layers()
            .into_iter()
            .for_each(|depth| _ = survived(run.read_layer(depth, drop)));
    }
    survived(search().repair(Scrutiny::Deep));
    survived(search().max_depth(4).run())
}

#[test]
fn no_value_in_a_manifest_makes_a_panic() {
    let (mut tried, mut resumed) = (0, 0);
    for scene in [Scene::block(3).keeping(Keep::Newest(2)), Scene::general(2)] {
        let image = scene.midway();
        let (sound, mut all) = (
            serde_json::to_value(manifest(&image).unwrap()).unwrap(),
            Vec::new(),
        );
        assert!(use_in_every_way(&with_manifest(&image, &sound)));
        pointers(&sound, String::new(), &mut all);
        for pointer in all.iter().filter(|pointer| !pointer.is_empty()) {
            for extreme in extremes(sound.pointer(pointer).unwrap()) {
                let mut value = sound.clone();
                *value.pointer_mut(pointer).unwrap() = extreme.clone();
                let outcome =
                    std::panic::catch_unwind(|| use_in_every_way(&with_manifest(&image, &value)));
                resumed +=
                    usize::from(outcome.unwrap_or_else(|_| panic!("with {extreme} at {pointer}")));
                tried += 1;
            }
        }
    }
    assert!(0 < resumed && resumed < tried);
    println!("points: {tried} forged manifests");
}

/// The disk after a quick search, whose packs are long enough to be compressed.
fn grown(scene: &Scene) -> (Image, Manifest) {
    let model = Model::sound(&Image::default());
    scene.quick(&model).run().unwrap();
    (model.image(), manifest(&model.image()).unwrap())
}

#[test]
fn no_index_makes_a_panic() {
    let (mut rng, mut read, rounds) = (Rng::with_seed(3), 0, 3000);
    let (image, manifest) = grown(&Scene::block(6));
    let pack = manifest.layer_back(1).packs()[0].clone();
    let bytes = image.bytes(&Path::new(DIR).join(pack.name())).unwrap();
    let (body, index) = bytes[..bytes.len() - 16].split_at(pack.index_at as usize);
    for round in 0..rounds {
        let index = if round == 0 {
            index.to_vec()
        } else {
            mutate(&mut rng, index)
        };
        let seal = XxHash3_64::oneshot_with_seed(checksum(&body[..40]), &index);
        let bytes = [
            body,
            &index,
            &pack.index_at.to_le_bytes(),
            &seal.to_le_bytes(),
        ]
        .concat();
        let mut forged: Pack = serde_json::from_value(json!(pack)).unwrap();
        (forged.checksum, forged.bytes) = (Digest(seal), bytes.len() as u64);
        let model = Model::sound(&image.with(&Path::new(DIR).join(forged.name()), Some(&bytes)));
        let sound = survived(store(&model, &manifest).scan(&forged, |_, _| Ok(())));
        assert!(sound || round > 0, "the forger does not follow the format");
        read += usize::from(sound);
    }
    assert!(1 < read && read < rounds);
    println!("points: {rounds} forged indexes");
}

#[test]
fn no_segment_or_chunk_makes_a_panic_in_any_kernel() {
    let (mut rng, mut decoded, mut tried) = (Rng::with_seed(5), 0, 0);
    for scene in [Scene::block(16), Scene::general(8)] {
        let (image, manifest) = grown(&scene);
        let mut entries = Vec::new();
        for pack in manifest.packs() {
            let store = store(&Model::sound(&image), &manifest);
            let keep = |&entry: &Entry, bytes: &[u8]| {
                entries.push((entry, bytes.to_vec()));
                Ok(())
            };
            store.scan(pack, keep).unwrap();
        }
        let engines = Kernel::available()
            .into_iter()
            .map(|kernel| manifest.engine(kernel, DIR.as_ref()).unwrap());
        let engines: Vec<_> = engines.collect();
        for _ in 0..5000 {
            let (entry, bytes) = &entries[rng.usize(..entries.len())];
            let key = if rng.u8(..8) == 0 {
                Key::from(entry.key.low() ^ 1 << rng.u8(..64))
            } else {
                entry.key
            };
            let (entry, bytes) = (Entry { key, ..*entry }, mutate(&mut rng, bytes));
            let count = |engine: &dyn crate::sweep::Engine| {
                let mut tally = Tally::default();
                (engine.count(&entry, &bytes, &mut tally), tally)
            };
            let counted = count(&*engines[0]);
            assert!(
                engines[1..]
                    .iter()
                    .all(|engine| count(&**engine) == counted),
                "the kernels disagree"
            );
            decoded += usize::from(counted.0.is_ok());
            tried += 1;
        }
    }
    assert!(0 < decoded && decoded < tried);
    println!("points: {tried} forged segments and chunks");
}

/// What decodes goes on into the kernels, which read through raw pointers.
#[test]
fn no_forged_segment_makes_a_search_panic() {
    let (mut rng, rounds) = (Rng::with_seed(7), 150);
    for (image, manifest) in [Scene::block(10), Scene::general(6)].iter().map(grown) {
        for kernel in Kernel::available().into_iter().cycle().take(rounds) {
            let next = manifest.next_depth();
            let (depth, mut spared) = (next.back(rng.u32(1..=2)).unwrap(), rng.usize(..2));
            let forge = |entry: &Entry, bytes: &[u8]| {
                spared = spared.wrapping_sub(1);
                (
                    entry.key,
                    if spared == usize::MAX {
                        mutate(&mut rng, bytes)
                    } else {
                        bytes.to_vec()
                    },
                )
            };
            let model = Model::sound(&with_last_pack(&image, depth, forge));
            let search = || on(&model, Search::resume(DIR)).kernel(kernel);
            survived(
                Run::open_with(DIR.as_ref(), search().request.options)
                    .unwrap()
                    .read_layer(depth, drop),
            );
            survived(search().max_depth(next).run());
        }
    }
    println!(
        "points: {} searches from forged segments and chunks",
        2 * rounds
    );
}
