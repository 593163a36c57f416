//! Copies a run that has data directories, and checks that no copy harms another.

use super::crashes::crash_images;
use super::moves::{resume, resumed};
use crate::run::manifest::COPIES;
use crate::run::ownership::mark::MARK_NAME;
use crate::testing::forgery::with_manifest;
use crate::testing::image::{Image, Node};
use crate::testing::model::{Model, Quirks};
use crate::testing::scenario::{DIR, Scenario, is_pack, manifest, on, paths};
use crate::{Advice, Error, Event, Keep, Remedy, Scrutiny, Search};
use std::path::{Path, PathBuf};

const COPY: &str = "/home/copy";
const AWAY: &str = "/home/away";

/// The search that [`resume`] completes.
fn scenario() -> Scenario {
    Scenario::block(6).on_two_disks()
}

/// A stopped run, and a copy of its directory in [`COPY`].
fn run_and_copy() -> Image {
    scenario().midway().with_tree(DIR, COPY, true)
}

/// A run at depth 5, and a copy of its directory from depth 3 that still has all of its packs.
fn run_and_stale_copy() -> Image {
    let model = Model::sound(&Image::default());
    let early = Scenario::block(3).on_two_disks().keeping(Keep::All);
    early.slow(&model).run().unwrap();
    let model = Model::sound(&model.image().with_tree(DIR, COPY, true));
    on(&model, Search::resume(DIR)).max_depth(5).run().unwrap();
    model.image()
}

/// `image` with copies of its three disks under `/new`.
fn with_all_copied(image: &Image) -> Image {
    let mut image = image.clone();
    image.set("/new".as_ref(), Some(Node::Dir));
    for tree in ["/home", "/a", "/b"] {
        image = image.with_tree(tree, &format!("/new{tree}"), true);
    }
    image
}

/// `image` without the files that name the owners of its folders.
fn without_marks(image: &Image) -> Image {
    let mut unmarked = image.clone();
    for (path, _) in image.files().filter(|(path, _)| path.ends_with(MARK_NAME)) {
        unmarked.set(path, None);
    }
    unmarked
}

/// `image` after everything in it has reached the disk.
fn synced(image: &Image) -> Image {
    let mut synced = image.clone();
    for path in image.names.keys() {
        synced.sync_dir(path.parent().unwrap());
    }
    synced.durable_commit = 0;
    synced
}

fn first_pack_under(image: &Image, dir: &str) -> PathBuf {
    let mut packs = paths(image).into_iter().filter(|path| is_pack(path));
    packs.find(|path| path.starts_with(dir)).unwrap()
}

/// Checks that all files which `before` has in the original's data directories are still the same.
fn assert_data_is_untouched(before: &Image, after: &Image) {
    for (path, bytes) in before.files() {
        if path.starts_with("/a") || path.starts_with("/b") {
            assert_eq!(after.bytes(path), Some(bytes), "{}", path.display());
        }
    }
}

/// Checks that the run in `dir` can be neither resumed nor repaired, and that trying changes
/// nothing. Returns the text of the refusal.
fn assert_refused(image: &Image, dir: &str, data_dirs: &[&str]) -> String {
    let model = Model::sound(image);
    let error = resume(&model, dir, data_dirs).unwrap_err();
    assert!(matches!(error, Error::Refused { .. }), "{error}");
    assert_eq!(error.advice(), [Advice::GiveOwnDataDir]);
    assert!(model.state().history.is_empty());

    // The loss of a spare manifest gives a repair something to do.
    let model = Model::sound(&image.with(&Path::new(dir).join(COPIES[1]), None));
    match resumed(&model, dir, data_dirs).repair(Scrutiny::Stored) {
        Ok(verdict) => assert!(matches!(verdict.remedy, Some(Remedy::Lost { .. }))),
        Err(error) => assert!(matches!(error, Error::Refused { .. }), "{error}"),
    }
    assert!(model.state().history.is_empty());
    error.to_string()
}

/// Checks that the run in `dir` ends with the right counts. Returns the disk after that.
fn assert_finishes(image: &Image, dir: &str, data_dirs: &[&str]) -> Image {
    let model = Model::sound(image);
    scenario().assert_right(&resume(&model, dir, data_dirs).unwrap());
    let verdict = on(&model, Search::resume(dir)).verify(Scrutiny::Stored);
    assert_eq!(verdict.unwrap().damage, []);
    model.image()
}

/// The number of folders that runs have in `/a`.
fn folders_in_a(image: &Image) -> usize {
    let paths = image.names.keys();
    paths
        .filter(|path| path.parent() == Some("/a".as_ref()))
        .count()
}

#[test]
fn a_copy_is_refused_and_can_go_on_in_a_data_directory_of_its_own() {
    for image in [run_and_copy(), run_and_stale_copy()] {
        let refusal = assert_refused(&image, COPY, &[]);
        assert!(refusal.contains(DIR), "{refusal}");
        assert_refused(&image, COPY, &["/c", "/a"]);

        let after = assert_finishes(&image, COPY, &["/c"]);
        assert_data_is_untouched(&image, &after);
        assert_eq!(folders_in_a(&after), 1);
        assert_finishes(&assert_finishes(&after, DIR, &[]), COPY, &[]);
    }
}

#[test]
fn a_copy_is_refused_a_data_directory_that_the_original_took_later() {
    let model = Model::sound(&Scenario::block(3).midway().with_tree(DIR, COPY, true));
    resume(&model, DIR, &["/a"]).unwrap();
    for image in [model.image(), without_marks(&model.image())] {
        assert_refused(&image, COPY, &["/a"]);
        assert_refused(&image.with_tree(DIR, AWAY, false), COPY, &["/a"]);
        assert_finishes(&image, COPY, &["/b"]);
    }
}

#[test]
fn a_run_that_was_renamed_keeps_its_folders_although_a_copy_takes_its_place() {
    let image = run_and_copy()
        .with_tree(DIR, AWAY, false)
        .with_tree(COPY, DIR, false);
    let after = assert_finishes(&image, AWAY, &[]);
    assert_eq!(folders_in_a(&after), 1);
    assert!(assert_refused(&after, DIR, &[]).contains(AWAY));
}

#[test]
fn a_stale_copy_is_refused_in_the_place_of_the_original_and_even_in_its_directory() {
    let image = run_and_stale_copy();
    let in_its_place = image
        .with_tree(DIR, AWAY, false)
        .with_tree(COPY, DIR, false);
    let mut in_its_directory = image.clone();
    for name in COPIES {
        let stale = image.bytes(&Path::new(COPY).join(name));
        in_its_directory = in_its_directory.with(&Path::new(DIR).join(name), stale);
    }
    for image in [in_its_place, in_its_directory] {
        let refusal = assert_refused(&image, DIR, &[]);
        assert!(refusal.ends_with(MARK_NAME), "{refusal}");
        // The way out that the refusal names does no harm even if the other copy does exist.
        let unmarked = without_marks(&image);
        assert_data_is_untouched(&unmarked, &assert_finishes(&unmarked, DIR, &[]));
    }
}

#[test]
fn a_backup_that_was_made_during_a_call_is_known_to_be_stale() {
    let scenario = scenario().keeping(Keep::All);
    let history = scenario.history(&Image::default(), Quirks::default());
    let mut restored = history.last().unwrap().clone();
    for name in COPIES {
        let path = Path::new(DIR).join(name);
        restored = restored.with(&path, history[history.len() / 2].bytes(&path));
    }
    assert_refused(&restored, DIR, &[]);
}

#[test]
fn a_copy_whose_original_is_out_of_sight_goes_on_in_new_folders() {
    let moved_away = run_and_copy().with_tree(DIR, AWAY, false);
    let in_its_place = moved_away.with_tree(COPY, DIR, false);
    for (image, copy) in [(moved_away, COPY), (in_its_place, DIR)] {
        let model = Model::sound(&image);
        let mut warnings = String::new();
        let search = Search::resume(copy).on_event(|event| {
            if let Event::Warning(warning) = event {
                warnings.push_str(warning);
            }
        });
        scenario().assert_right(&on(&model, search).max_depth(6).run().unwrap());
        assert!(warnings.contains("delete the old folder"), "{warnings}");
        assert_data_is_untouched(&image, &model.image());

        let after = assert_finishes(&assert_finishes(&model.image(), AWAY, &[]), copy, &[]);
        assert_eq!(folders_in_a(&after), 2);
    }
}

#[test]
fn a_run_that_was_copied_with_its_data_directories_owns_the_copies() {
    let original = scenario().midway();
    for original in [without_marks(&original), original] {
        let image = with_all_copied(&original);
        let after = assert_finishes(&image, "/new/home/run", &[]);
        assert_data_is_untouched(&image, &after);
        assert_eq!(
            manifest(&after.with_tree("/new/home/run", DIR, true))
                .unwrap()
                .folder_id,
            None
        );
        assert_finishes(&after, DIR, &[]);
    }
}

#[test]
fn a_copy_of_everything_keeps_the_same_owner() {
    let image = with_all_copied(&run_and_copy());
    let refusal = assert_refused(&image, "/new/home/copy", &[]);
    assert!(refusal.contains("/new/home/run"), "{refusal}");
    assert_refused(&image, DIR, &["/new/a", "/new/b/data"]);
}

#[test]
fn a_copy_is_refused_the_data_directories_that_the_original_has_moved() {
    for copied in [false, true] {
        // To move a directory to another file system is to copy it and remove the old one.
        let image = run_and_copy()
            .with_tree("/a", "/c", copied)
            .with_tree("/a", "/removed", false);
        assert_refused(&image, COPY, &["/c"]);
        assert_finishes(&image, DIR, &["/c", "/b/data"]);
    }
}

#[test]
fn a_partial_copy_takes_what_it_lacks_from_the_original_and_deletes_nothing_there() {
    let original = scenario().midway();
    for original in [without_marks(&original), original] {
        let image = with_all_copied(&original);
        let lost = first_pack_under(&image, "/new");
        let image = image.with(&lost, None);
        for data_dirs in [&[][..], &["/new/a", "/new/b/data"]] {
            let after = assert_finishes(&image, "/new/home/run", data_dirs);
            assert_data_is_untouched(&image, &after);
            assert_finishes(&after, DIR, &[]);
        }
    }
}

#[test]
fn a_partial_copy_is_not_sound_until_a_repair_has_taken_what_it_lacks() {
    let image = with_all_copied(&scenario().midway());
    let image = image.with(&first_pack_under(&image, "/new"), None);
    let model = Model::sound(&image);
    let copy = || on(&model, Search::resume("/new/home/run"));
    let damage = copy().verify(Scrutiny::Stored).unwrap().damage;
    assert!(damage[0].cause.contains("lacks packs"), "{damage:?}");

    copy().repair(Scrutiny::Stored).unwrap();
    assert_eq!(copy().verify(Scrutiny::Stored).unwrap().damage, []);
    let after_original = assert_finishes(&model.image(), DIR, &[]);
    assert_finishes(&after_original, "/new/home/run", &[]);
}

#[test]
fn neither_copy_of_a_run_of_format_1_deletes_what_the_other_needs() {
    let image = without_marks(&scenario().midway());
    let mut object = serde_json::to_value(manifest(&image).unwrap()).unwrap();
    object["format"] = 1.into();
    object.as_object_mut().unwrap().remove("history");
    let image = with_manifest(&image, &object).with_tree(DIR, COPY, true);

    let after_copy = assert_finishes(&image, COPY, &[]);
    assert_data_is_untouched(&image, &after_copy);
    assert_finishes(&after_copy, DIR, &[]);
}

#[test]
fn a_repair_of_a_copy_does_not_rewrite_a_pack_of_the_original() {
    let scenario = scenario().keeping(Keep::All);
    let original = scenario.midway();
    let pack = first_pack_under(&original, "/");
    let mut bytes = original.bytes(&pack).unwrap().to_vec();
    bytes[42] ^= 1;
    let image = original
        .with(&pack, Some(&bytes))
        .with_tree(DIR, COPY, true);

    let model = Model::sound(&image);
    let search = || on(&model, Search::resume(COPY)).data_dir("/c");
    assert_eq!(search().repair(Scrutiny::Stored).unwrap().damage.len(), 1);
    assert_eq!(search().verify(Scrutiny::Deep).unwrap().damage, []);
    assert_data_is_untouched(&image, &model.image());
}

#[test]
fn a_run_without_marks_takes_its_folders_and_shuts_its_copy_out() {
    let after = assert_finishes(&without_marks(&run_and_copy()), DIR, &[]);
    assert_eq!(folders_in_a(&after), 1);
    let marks = after.files().filter(|(path, _)| path.ends_with(MARK_NAME));
    assert_eq!(marks.count(), 2);
    let error = resume(&Model::sound(&after), COPY, &[]).unwrap_err();
    assert!(matches!(error, Error::Refused { .. }), "{error}");
}

#[test]
fn a_damaged_mark_neither_locks_the_owner_out_nor_lets_a_copy_in() {
    let image = run_and_copy();
    let mark = first_pack_under(&image, "/").with_file_name(MARK_NAME);
    let mut bytes = image.bytes(&mark).unwrap().to_vec();
    bytes[20] ^= 1;
    let image = image.with(&mark, Some(&bytes));
    assert_finishes(&image, DIR, &[]);
    assert_data_is_untouched(&image, &assert_finishes(&image, COPY, &["/c"]));
}

/// The tests of crashes show the same for a run that stays where it is.
#[test]
fn no_crash_while_a_run_takes_its_folders_locks_it_out_or_harms_the_other_copy() {
    let original = Scenario::block(1)
        .on_two_disks()
        .stopped_when(|manifest| manifest.counts.len() == 2);
    let shared = original.with_tree(DIR, COPY, true);
    let moved_away = shared.with_tree(DIR, AWAY, false);
    let scenario = Scenario::block(2);
    let mut points = 0;
    for (image, dir, data_dirs, has_other_copy) in [
        (without_marks(&original), DIR, &[][..], false),
        (original.with_tree(DIR, AWAY, false), AWAY, &[], false),
        (with_all_copied(&original), "/new/home/run", &[], true),
        (shared, COPY, &["/c"], true),
        (moved_away, COPY, &[], true),
    ] {
        let image = synced(&image);
        let model = Model::sound(&image);
        resumed(&model, dir, data_dirs).max_depth(2).run().unwrap();
        let folders = folders_in_a(&model.image());
        for crashed in crash_images(&model) {
            let model = Model::sound(&crashed);
            let search = resumed(&model, dir, data_dirs).max_depth(2);
            scenario.assert_right(&search.run().unwrap());
            assert_eq!(folders_in_a(&model.image()), folders);
            if has_other_copy {
                assert_data_is_untouched(&image, &model.image());
            }
            points += 1;
        }
    }
    println!("points: {points} kills and power cuts while a run takes its folders");
}
