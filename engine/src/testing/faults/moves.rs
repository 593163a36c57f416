//! Moves and copies the directories of a run, and resumes it with other settings.

use crate::puzzle::{Cell, Metric, Puzzle};
use crate::testing::image::{Image, Node};
use crate::testing::model::{Model, Quirks};
use crate::testing::scenario::{DIR, Scenario, is_pack, manifest, on};
use crate::{EngineChoice, Error, Keep, Kernel, Result, Scrutiny, Search, Summary};
use std::path::Path;

/// Resumes the run in `dir`, and takes it to depth 6.
pub(super) fn resume(model: &Model, dir: &str, data_dirs: &[&str]) -> Result<Summary> {
    resumed(model, dir, data_dirs).max_depth(6).run()
}

/// The search that goes on with the run in `dir`.
pub(super) fn resumed(model: &Model, dir: &str, data_dirs: &[&str]) -> Search<'static> {
    let mut search = Search::resume(dir);
    for data_dir in data_dirs {
        search = search.data_dir(data_dir);
    }
    on(model, search)
}

fn packs_under(image: &Image, dir: &str) -> usize {
    image
        .files()
        .filter(|(path, _)| path.starts_with(dir) && is_pack(path))
        .count()
}

#[test]
fn threads_memory_and_kernel_may_change_at_any_commit() {
    for scenario in [Scenario::block(6), Scenario::general(6)] {
        let image = scenario.midway();
        let kernels = Kernel::available().into_iter().cycle();
        for (threads, kernel) in [1, 2, 7, 64].into_iter().zip(kernels) {
            let mebibytes = 16 + 16 * threads as u64;
            let search = scenario
                .slow(&Model::sound(&image))
                .threads(threads)
                .kernel(kernel)
                .memory(mebibytes << 20);
            scenario.assert_right(&search.run().unwrap());
        }
    }
}

#[test]
fn a_run_may_move_with_its_data_directories_or_without() {
    let scenario = Scenario::block(6).on_two_disks();
    let image = scenario.midway();
    let mut elsewhere = image.with_tree(DIR, "/run", false);
    scenario.assert_right(&resume(&Model::sound(&elsewhere), "/run", &[]).unwrap());

    elsewhere = image.clone();
    elsewhere.set("/new".as_ref(), Some(Node::Dir));
    for tree in ["/home", "/a", "/b"] {
        elsewhere = elsewhere.with_tree(tree, &format!("/new{tree}"), false);
    }
    scenario.assert_right(&resume(&Model::sound(&elsewhere), "/new/home/run", &[]).unwrap());
}

#[test]
fn a_data_directory_that_is_gone_is_named_and_nothing_is_given_up() {
    let scenario = Scenario::block(6).on_two_disks();
    let moved = scenario
        .midway()
        .with_tree("/a", "/c", false)
        .with_tree("/b", "/d", false);
    let model = Model::sound(&moved);
    let search = || on(&model, Search::resume(DIR));
    let names_first_data_dir =
        |error: Error| matches!(error, Error::Damaged { path, .. } if path == Path::new("/a"));
    assert!(names_first_data_dir(resume(&model, DIR, &[]).unwrap_err()));
    assert!(names_first_data_dir(
        search().repair(Scrutiny::Stored).unwrap_err()
    ));
    assert!(model.state().history.is_empty());

    // The run goes on once it is told the new places, in any order.
    scenario.assert_right(&resume(&model, DIR, &["/d/data", "/c"]).unwrap());
    assert_eq!(search().verify(Scrutiny::Stored).unwrap().remedy, None);
}

#[test]
fn a_copy_leaves_the_original_alone() {
    let scenario = Scenario::block(6).on_two_disks();
    let image = scenario.midway().with_tree(DIR, "/home/copy", true);
    let with_own_data = Model::sound(
        &image
            .with_tree("/a", "/c", true)
            .with_tree("/b", "/d", true),
    );
    scenario.assert_right(&resume(&with_own_data, "/home/copy", &["/c", "/d/data"]).unwrap());
    scenario.assert_right(&resume(&with_own_data, DIR, &[]).unwrap());
}

#[test]
fn packs_drain_to_new_data_directories() {
    let scenario = Scenario::block(6);
    let model = Model::sound(&Scenario::block(3).midway());
    scenario.assert_right(&resume(&model, DIR, &["/a"]).unwrap());
    assert_eq!(packs_under(&model.image(), DIR), 0);
    on(&model, Search::resume(DIR))
        .data_dir("/b")
        .max_depth(8)
        .run()
        .unwrap();
    assert_eq!(
        packs_under(&model.image(), "/b"),
        manifest(&model.image()).unwrap().packs().count()
    );
    // A data directory that holds no more packs may be removed.
    let model = Model::sound(&model.image().with_tree("/a", "/gone", false));
    let summary = on(&model, Search::resume(DIR)).max_depth(9).run().unwrap();
    assert_eq!(summary.counts.len(), 10);
}

#[test]
fn packs_are_spread_by_free_space() {
    let scenario = Scenario::block(14).on_two_disks().keeping(Keep::All);
    let mut image = Image::default();
    image.set("/a".as_ref(), Some(Node::Dir));
    let quirks = Quirks {
        capacity: Some(10 << 20),
        ..Quirks::default()
    };
    let model = Model::new(
        &image.with("/a/filler".as_ref(), Some(&vec![0; 8 << 20])),
        quirks,
    );
    scenario.slow(&model).run().unwrap();
    let [full, empty] = ["/a", "/b"].map(|dir| packs_under(&model.image(), dir));
    assert!(full > 0 && 2 * full < empty, "{full} and {empty}");
}

#[test]
fn a_data_directory_may_be_the_runs_own_or_inside_it() {
    for data_dirs in [&[DIR][..], &["/home/run/data/one", "/home/run/two"]] {
        let mut scenario = Scenario::block(1);
        scenario.data_dirs = data_dirs;
        for image in scenario.history(&Image::default(), Quirks::default()) {
            scenario.assert_recovers(&image);
        }
    }
}

/// The model has only names that are UTF-8, and so has macOS.
#[cfg(target_os = "linux")]
#[test]
fn the_name_of_a_data_directory_need_not_be_utf8() {
    use std::os::unix::ffi::OsStrExt;
    let name = std::ffi::OsStr::from_bytes(b"donn\xe9es");
    let puzzle = Puzzle::tray(2, 3).unwrap();
    for parent in ["beside", "run"] {
        let root = tempfile::tempdir().unwrap();
        let dir = root.path().join("run");
        let data_dir = root.path().join(parent).join(name);
        let search = Search::new(&puzzle).dir(&dir).data_dir(data_dir);
        search.max_depth(5).run().unwrap();
        let counts = Search::resume(&dir).run().unwrap().counts;
        assert_eq!(counts.iter().sum::<u64>(), 360);
        let verdict = Search::resume(&dir).verify(Scrutiny::Stored).unwrap();
        assert!(verdict.packs > 0 && verdict.damage.is_empty());
    }
}

#[test]
fn another_search_is_refused_by_its_field() {
    let model = Model::sound(&Scenario::block(3).midway());
    let tray = |cols| Puzzle::tray(2, cols).unwrap();
    let multi = |cols| tray(cols).with_metric(Metric::Multi).unwrap();
    for (search, field) in [
        (Search::new(&multi(4)), "another puzzle"),
        (Search::new(&tray(5)), "another metric"),
        (
            Search::new(&multi(5).with_home(Cell(1)).unwrap()),
            "another home",
        ),
        (
            Search::new(&multi(5)).engine(EngineChoice::General),
            "another engine",
        ),
    ] {
        let error = on(&model, search.dir(DIR)).run().unwrap_err();
        assert!(
            matches!(&error, Error::Refused { cause, .. } if cause.contains(field)),
            "{error}"
        );
    }
    assert!(model.state().history.is_empty());
}
