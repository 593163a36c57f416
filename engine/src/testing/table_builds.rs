//! Stops the building of a table at every step, in every way, and checks that it resumes.
//!
//! All tables here are treated as large ones, whose work is never thrown away.

use crate::error::Result;
use crate::guard::{Guard, Injection, Site};
use crate::puzzle::{Cell, Metric, Pattern, Puzzle};
use crate::run::{Options, Subject};
use crate::search::Request;
use crate::store::{Pack, Storage, TEMP_PREFIX, checksum};
use crate::table::{LOG_FILE, OLD_RUN_DIR, PARTIAL_FILE, RUN_DIR, TableBuild};
use crate::testing::image::{Image, file_name};
use crate::testing::model::{Fault, Model, Quirks};
use crate::{Cancel, Error, Event, Stop};
use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

const TABLE: &str = "/home/table";
const WORK_DIR: &str = "/home/table.building";

/// A puzzle with few packs, each of which the merge deletes at another time.
fn line() -> Subject {
    Subject::Puzzle(Puzzle::tray(1, 12).unwrap())
}

/// A puzzle with full segments, of which some stand for their mirror images too.
fn mirrored_tray() -> Subject {
    let tray = Puzzle::tray(2, 5).unwrap().with_home(Cell(2)).unwrap();
    Subject::Puzzle(tray.with_metric(Metric::Multi).unwrap())
}

/// A pattern whose database is merged in several steps, each from several segments of the search.
fn pattern() -> Subject {
    let tray = Puzzle::tray(4, 4).unwrap();
    Subject::Pattern(Pattern::new(&tray, &[1, 2, 7, 12], false).unwrap())
}

fn in_run_dir(name: &str) -> PathBuf {
    Path::new(WORK_DIR).join(RUN_DIR).join(name)
}

/// A disk with an empty work directory, and an older file in the table's place.
fn fresh_disk() -> Image {
    let model = Model::sound(&Image::default());
    let storage: &dyn Storage = &model;
    storage.create_dirs(Path::new(WORK_DIR)).unwrap();
    let mut image = model.image().with(Path::new(TABLE), Some(b"old"));
    image.sync_dir(Path::new("/home"));
    image
}

/// What one call did.
#[derive(Default)]
struct Call {
    layers_built: usize,
    tasks_merged: usize,
    warnings: Vec<String>,
}

/// Works on the table. `set_up` may change the options, and `on_task` is told the number of tasks
/// merged so far and says whether to cancel.
fn build_with(
    subject: &Subject,
    model: &Model,
    set_up: impl FnOnce(&mut Options),
    mut on_task: impl FnMut(usize) -> bool,
) -> (Result<()>, Call) {
    let mut call = Call::default();
    let cancel = Cancel::new();
    let mut request = Request::new(Some(subject.clone()));
    request.options.storage = Arc::new(model.clone());
    request.options.threads = Some(1);
    request.options.memory = Some(256 << 20);
    set_up(&mut request.options);
    request.options.cancel = cancel.clone();
    request.on_event = Box::new(|event| match event {
        Event::Layer { .. } => call.layers_built += 1,
        Event::Warning(warning) => call.warnings.push(warning.clone()),
        Event::TableWritten { .. } => {
            call.tasks_merged += 1;
            if on_task(call.tasks_merged) {
                cancel.cancel();
            }
        }
        _ => {}
    });
    let mut build = TableBuild::new(request, Path::new(TABLE), Path::new(WORK_DIR)).unwrap();
    build.small_table_bytes = 0;
    let outcome = build.run();
    (outcome, call)
}

fn build(subject: &Subject, model: &Model) -> (Result<()>, Call) {
    build_with(subject, model, |_| {}, |_| false)
}

/// Makes a call commit after every step, and keep its packs on a disk of their own.
fn commit_often(options: &mut Options) {
    options.commit_interval = Duration::ZERO;
    options.data_dirs.push("/data".into());
}

fn table_on(image: &Image) -> Vec<u8> {
    image.bytes(Path::new(TABLE)).unwrap().to_vec()
}

fn clean_table(subject: &Subject) -> Vec<u8> {
    let model = Model::sound(&fresh_disk());
    build(subject, &model).0.unwrap();
    table_on(&model.image())
}

fn packs_on(image: &Image) -> usize {
    let names = image.files().map(|(path, _)| file_name(path));
    names.filter(|name| Pack::is_name(name)).count()
}

/// Asserts that one more call makes the `expected` table out of `image`, and leaves no other file.
#[track_caller]
fn assert_resumes(subject: &Subject, image: &Image, expected: &[u8]) -> Call {
    let before = table_on(image);
    assert!(
        before == b"old" || before == expected,
        "{:?}",
        image.names.keys()
    );
    let model = Model::sound(image);
    let (outcome, call) = build(subject, &model);
    if let Err(error) = outcome {
        panic!("{error}, from {:?}", image.names.keys());
    }
    let end = model.image();
    assert!(table_on(&end) == expected);
    // A kill can leave the empty file with which a new run tries out a data directory.
    let is_probe = |path: &Path, bytes: &[u8]| path.starts_with("/data") && bytes.is_empty();
    let files: Vec<&Path> = end
        .files()
        .filter(|(path, bytes)| !is_probe(path, bytes))
        .map(|(path, _)| path)
        .collect();
    assert_eq!(files, [Path::new(TABLE)]);
    call
}

/// The disk after a merge of [`mirrored_tray`] has been cancelled near its end.
fn stopped_in_merge() -> Image {
    let model = Model::sound(&fresh_disk());
    let many_packs = |options: &mut Options| options.task_weight = Some(4000);
    let (outcome, _) = build_with(&mirrored_tray(), &model, many_packs, |tasks| tasks == 6);
    assert!(matches!(outcome, Err(Error::Stopped(Stop::Cancelled))));
    let history = model.take_history();
    assert!(packs_on(&model.image()) < history.iter().map(packs_on).max().unwrap());
    model.image()
}

#[test]
fn a_kill_or_a_power_cut_at_any_step_costs_no_finished_search() {
    let expected = clean_table(&line());
    let model = Model::sound(&fresh_disk());
    let (outcome, _) = build_with(&line(), &model, commit_often, |_| false);
    outcome.unwrap();

    let mut seen = HashSet::new();
    let mut merge_has_begun = false;
    let mut cases_in_merge = 0;
    for killed in model.take_history() {
        merge_has_begun |= killed.bytes(&in_run_dir(PARTIAL_FILE)).is_some();
        // The tests of runs cut the power at every step of a search.
        let mut images = if merge_has_begun {
            killed.power_cuts()
        } else {
            Vec::new()
        };
        images.push(killed);
        for image in images {
            if !seen.insert(image.fingerprint()) {
                continue;
            }
            let call = assert_resumes(&line(), &image, &expected);
            // Once the table is there and the log is gone, another call is a new request.
            let is_over =
                table_on(&image) == expected && image.bytes(&in_run_dir(LOG_FILE)).is_none();
            if merge_has_begun && !is_over {
                assert_eq!(call.layers_built, 0, "{:?}", image.names.keys());
                cases_in_merge += 1;
            }
        }
    }
    assert!(cases_in_merge > 100, "{cases_in_merge}");
}

#[test]
fn a_failure_of_any_call_in_the_merge_costs_no_search() {
    let expected = clean_table(&line());
    let model = Model::sound(&fresh_disk());
    let (outcome, _) = build_with(&line(), &model, commit_often, |tasks| tasks == 5);
    assert!(outcome.is_err());
    let midway = model.image();

    for fault in [
        Fault::Once(ErrorKind::Other),
        Fault::Permanent(ErrorKind::StorageFull),
    ] {
        for successes in 0.. {
            let quirks = Quirks {
                fault: Some((fault, successes)),
                ..Quirks::default()
            };
            let model = Model::new(&midway, quirks);
            let (outcome, _) = build_with(&line(), &model, commit_often, |_| false);
            if !model.state().struck {
                assert!(successes > 10);
                break;
            }
            let image = model.image();
            if table_on(&image) == expected {
                continue;
            }
            match outcome {
                Err(Error::Stopped(Stop::DiskFull(_))) => {}
                Err(Error::Io { .. }) if fault == Fault::Once(ErrorKind::Other) => {}
                other => panic!("{fault:?} after {successes} calls gave {other:?}"),
            }
            assert_eq!(assert_resumes(&line(), &image, &expected).layers_built, 0);
        }
    }
}

#[test]
fn calls_that_each_merge_one_task_finish_the_table_and_repeat_nothing() {
    let puzzle = mirrored_tray();
    let model = Model::sound(&fresh_disk());
    let mut calls = 0;
    loop {
        let (outcome, call) = build_with(&puzzle, &model, |_| {}, |_| true);
        assert_eq!(call.layers_built > 0, calls == 0);
        calls += 1;
        assert!(calls < 60);
        match outcome {
            Ok(()) => break,
            Err(error) => assert!(matches!(error, Error::Stopped(Stop::Cancelled)), "{error}"),
        }
    }
    assert!(calls >= 8);
    assert!(table_on(&model.image()) == clean_table(&puzzle));
}

#[test]
fn a_full_disk_stops_the_merge_and_more_room_finishes_it() {
    let expected = clean_table(&mirrored_tray());
    let stopped = stopped_in_merge();
    let used: usize = stopped.files().map(|(_, bytes)| bytes.len()).sum();
    let mut stops = 0;
    for room in [2000, 20_000, 40_000, 200_000] {
        let quirks = Quirks {
            capacity: Some(used as u64 + room),
            ..Quirks::default()
        };
        let model = Model::new(&stopped, quirks);
        if let (Err(error), _) = build(&mirrored_tray(), &model) {
            assert!(
                matches!(error, Error::Stopped(Stop::DiskFull(_))),
                "{error}"
            );
            let call = assert_resumes(&mirrored_tray(), &model.image(), &expected);
            assert_eq!(call.layers_built, 0);
            stops += 1;
        } else {
            assert!(table_on(&model.image()) == expected);
        }
    }
    assert!((1..4).contains(&stops), "{stops}");
}

#[test]
fn a_table_whose_log_is_lost_is_salvaged_only_if_it_is_right() {
    let puzzle = mirrored_tray();
    let expected = clean_table(&puzzle);
    let stopped = stopped_in_merge();
    let mut log = stopped.bytes(&in_run_dir(LOG_FILE)).unwrap().to_vec();
    log[20] ^= 1;
    for log in [Some(&log[..]), None] {
        let image = stopped.with(&in_run_dir(LOG_FILE), log);
        assert_eq!(assert_resumes(&puzzle, &image, &expected).layers_built, 0);

        let mut partial = stopped.bytes(&in_run_dir(PARTIAL_FILE)).unwrap().to_vec();
        partial[9000] ^= 1;
        let model = Model::sound(&image.with(&in_run_dir(PARTIAL_FILE), Some(&partial)));
        let (outcome, _) = build(&puzzle, &model);
        assert!(matches!(outcome, Err(Error::Damaged { .. })), "{outcome:?}");
        assert_eq!(packs_on(&model.image()), packs_on(&stopped));
    }
}

#[test]
fn a_merge_that_version_0_1_0_left_is_resumed() {
    let puzzle = mirrored_tray();
    let expected = clean_table(&puzzle);
    let stopped = stopped_in_merge();
    let partial = stopped.bytes(&in_run_dir(PARTIAL_FILE)).unwrap();
    // That version had another name for the run, a temporary name for the table, and no log.
    let left_with = |table: &[u8]| {
        stopped
            .with(&in_run_dir(LOG_FILE), None)
            .with(&in_run_dir(PARTIAL_FILE), None)
            .with(&in_run_dir(&format!("{TEMP_PREFIX}abc")), Some(table))
            .with_tree(
                &format!("{WORK_DIR}/{RUN_DIR}"),
                &format!("{WORK_DIR}/{OLD_RUN_DIR}"),
                false,
            )
    };
    let call = assert_resumes(&puzzle, &left_with(partial), &expected);
    assert_eq!(call.layers_built, 0);

    // It did not sync the table, so after a power cut the merged boards may be lost.
    let call = assert_resumes(&puzzle, &left_with(&partial[..9000]), &expected);
    assert!(call.layers_built > 0);
    assert!(call.warnings[0].contains("from the start"));
}

#[test]
fn a_bit_that_flips_in_the_merge_is_mended_by_its_guard() {
    let expected = clean_table(&line());
    let mut rng = fastrand::Rng::with_seed(12);
    for (site, guard) in [
        (Site::MergedSegments, Guard::TableMarks),
        (Site::WaitingSegments, Guard::TableBytes),
    ] {
        for nth in [0, 3, 7] {
            let random = rng.u64(..);
            for switched_off in [None, Some(guard)] {
                let injection =
                    Box::leak(Box::new(Injection::new(site, nth, random, switched_off)));
                let model = Model::sound(&fresh_disk());
                let inject = |options: &mut Options| {
                    commit_often(options);
                    options.guards.injection = Some(injection);
                };
                let (outcome, call) = build_with(&line(), &model, inject, |_| false);
                outcome.unwrap();
                let is_guarded = switched_off.is_none();
                assert_eq!(table_on(&model.image()) == expected, is_guarded, "{site:?}");
                assert_eq!(call.warnings.len(), usize::from(is_guarded));
            }
        }
    }
}

#[test]
fn a_bit_that_flips_in_the_keys_of_the_merge_is_mended_by_its_guard() {
    let expected = clean_table(&line());
    // Says whether the call gave the right table, and whether it warned of a fault.
    let build_with_flip = |site, nth, random, switched_off| {
        let injection = Box::leak(Box::new(Injection::new(site, nth, random, switched_off)));
        let model = Model::sound(&fresh_disk());
        let inject = |options: &mut Options| {
            commit_often(options);
            options.guards.injection = Some(injection);
        };
        let (outcome, call) = build_with(&line(), &model, inject, |_| false);
        let is_right = outcome.is_ok() && table_on(&model.image()) == expected;
        (is_right, !call.warnings.is_empty())
    };
    // The high half of the number chooses a key, and the low half one of its bits.
    for (site, nth) in [(Site::TableKeys, 0), (Site::LastMergedKey, 2)] {
        let mut harmful_flips = 0;
        for random in [1, 2, 30, (2 << 32) + 1, (2 << 32) + 2, (5 << 32) + 3] {
            assert_eq!(build_with_flip(site, nth, random, None), (true, true));
            let (is_right, _) = build_with_flip(site, nth, random, Some(Guard::TableKeys));
            harmful_flips += usize::from(!is_right);
        }
        assert!(harmful_flips > 0, "{site:?}");
    }
}

#[test]
fn a_table_that_is_damaged_after_a_commit_does_not_get_its_name() {
    let stopped = stopped_in_merge();
    let mut partial = stopped.bytes(&in_run_dir(PARTIAL_FILE)).unwrap().to_vec();
    assert!(partial.len() > 100_000);
    partial[9000] ^= 1;
    let model = Model::sound(&stopped.with(&in_run_dir(PARTIAL_FILE), Some(&partial)));
    for _ in 0..2 {
        let (outcome, _) = build(&mirrored_tray(), &model);
        let Err(Error::Damaged { path, .. }) = outcome else {
            panic!("{outcome:?}");
        };
        assert_eq!(path, in_run_dir(PARTIAL_FILE));
        assert_eq!(table_on(&model.image()), b"old");
    }
}

#[test]
fn a_table_whose_log_cannot_be_read_is_salvaged() {
    let stopped = stopped_in_merge();
    let log = stopped.bytes(&in_run_dir(LOG_FILE)).unwrap();
    let quirks = Quirks {
        unreadable: Some((checksum(log), 0)),
        ..Quirks::default()
    };
    let model = Model::new(&stopped, quirks);
    let (outcome, call) = build(&mirrored_tray(), &model);
    outcome.unwrap();
    assert_eq!(call.layers_built, 0);
    assert!(table_on(&model.image()) == clean_table(&mirrored_tray()));
}

#[test]
fn bytes_that_change_after_they_were_written_are_merged_again() {
    let model = Model::sound(&fresh_disk());
    let flip_once = |tasks| {
        if tasks == 3 {
            let image = model.image();
            let mut bytes = image.bytes(&in_run_dir(PARTIAL_FILE)).unwrap().to_vec();
            bytes[9000] ^= 1;
            model.state().image = image.with(&in_run_dir(PARTIAL_FILE), Some(&bytes));
        }
        false
    };
    let commit_at_the_end = |options: &mut Options| options.commit_interval = Duration::MAX;
    let (outcome, call) = build_with(&line(), &model, commit_at_the_end, flip_once);
    outcome.unwrap();
    assert_eq!(call.warnings.len(), 1);
    assert!(table_on(&model.image()) == clean_table(&line()));
}

#[test]
fn the_merge_of_a_pattern_database_is_resumed_salvaged_and_guarded() {
    let subject = pattern();
    let expected = clean_table(&subject);
    let model = Model::sound(&fresh_disk());
    let small_packs = |options: &mut Options| options.task_weight = Some(1);
    let (outcome, _) = build_with(&subject, &model, small_packs, |tasks| tasks == 2);
    assert!(matches!(outcome, Err(Error::Stopped(Stop::Cancelled))));
    let stopped = model.image();
    assert!(packs_on(&stopped) < model.take_history().iter().map(packs_on).max().unwrap());
    for image in [stopped.with(&in_run_dir(LOG_FILE), None), stopped.clone()] {
        let call = assert_resumes(&subject, &image, &expected);
        assert_eq!(call.layers_built, 0);
        assert!(call.tasks_merged > 0);
    }

    for site in [Site::MergedSegments, Site::WaitingSegments, Site::TableKeys] {
        let injection = Box::leak(Box::new(Injection::new(site, 0, 12_345, None)));
        let model = Model::sound(&stopped);
        let inject = |options: &mut Options| options.guards.injection = Some(injection);
        let (outcome, call) = build_with(&subject, &model, inject, |_| false);
        outcome.unwrap();
        assert_eq!(call.warnings.len(), 1, "{site:?}");
        assert!(table_on(&model.image()) == expected, "{site:?}");
    }
}

/// Later releases must read these files, so a change in their bytes needs a new version.
#[test]
fn the_stored_forms_of_a_table_and_its_log_stay_the_same() {
    let model = Model::sound(&fresh_disk());
    let (outcome, _) = build_with(&line(), &model, commit_often, |tasks| tasks == 5);
    assert!(outcome.is_err());
    let log = checksum(model.image().bytes(&in_run_dir(LOG_FILE)).unwrap());
    assert_eq!(
        (log, checksum(&clean_table(&line()))),
        (4_255_797_252_938_695_234, 4_025_230_504_923_254_666)
    );
}
