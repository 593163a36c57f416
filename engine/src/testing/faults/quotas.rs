//! Runs searches under a quota, which the free space that a disk reports does not show.

use super::crashes::crash_images;
use crate::store::TEMP_PREFIX;
use crate::testing::image::Image;
use crate::testing::model::{Model, Quirks};
use crate::testing::scenario::{DIR, Scenario, manifest};
use crate::{Depth, Error, Event, Keep, Search, Stop};
use std::path::Path;

fn under_quota(image: &Image, quota: u64) -> Model {
    let quirks = Quirks {
        quota: Some(quota),
        ..Quirks::default()
    };
    Model::new(image, quirks)
}

fn used_bytes(image: &Image, disk: &str) -> u64 {
    let files = image.files().filter(|(path, _)| path.starts_with(disk));
    files.map(|(_, bytes)| bytes.len() as u64).sum()
}

/// Resumes a search under ever larger quotas until it ends. Returns the depths at which it stopped.
///
/// `check_stop` is given the disk after each stop, and the last layer that the call had announced.
fn depths_of_stops(
    scenario: &Scenario,
    search: impl Fn(&Model) -> Search<'static>,
    check_stop: impl Fn(&Image, Option<Depth>),
) -> Vec<Depth> {
    let mut image = Image::default();
    let mut depths = Vec::new();
    for quota in (24_000..).step_by(3001) {
        let model = under_quota(&image, quota);
        let mut announced = None;
        let mut listening = Search::resume(DIR).on_event(|event| {
            if let Event::Layer { depth, .. } = event {
                announced = Some(*depth);
            }
        });
        let request = search(&model).request;
        listening.request.subject = request.subject;
        listening.request.options = request.options;
        match listening.run() {
            Ok(summary) => {
                scenario.assert_right(&summary);
                break;
            }
            Err(error) => assert!(
                matches!(error, Error::Stopped(Stop::DiskFull(_))),
                "{error}"
            ),
        }
        image = model.image();
        check_stop(&image, announced);
        depths.push(manifest(&image).unwrap().next_depth());
    }
    depths.dedup();
    depths
}

#[test]
fn the_last_commit_gets_through() {
    let scenario = Scenario::block(9).keeping(Keep::All);
    // With a user's settings, the commit at the stop has the work of several layers to save.
    let without_memory = |model: &Model| {
        let mut search = scenario.quick(model);
        search.request.options.max_resident_bytes = 0;
        search.request.options.commit_margin = 4 << 10;
        search
    };
    let depths = depths_of_stops(&scenario, without_memory, |image, announced| {
        let committed = manifest(&image.power_cuts()[0]).unwrap();
        assert!(announced < Some(committed.next_depth()));
    });
    assert!(depths.len() > 2, "{depths:?}");
}

#[test]
fn layers_that_waited_in_memory_are_committed_as_far_as_they_fit() {
    let scenario = Scenario::block(9).keeping(Keep::All);
    let in_memory = |model: &Model| {
        let mut search = scenario.quick(model);
        search.request.options.commit_margin = 4 << 10;
        search
    };
    let depths = depths_of_stops(&scenario, in_memory, |image, _| {
        scenario.assert_recovers(&image.power_cuts()[0]);
    });
    assert!(depths.len() > 2 && depths[0] > Depth(1), "{depths:?}");
}

#[test]
fn a_search_goes_on_after_a_commit_that_spent_the_reserve() {
    let scenario = Scenario::block(8);
    let depths = depths_of_stops(
        &scenario,
        |model| scenario.slow(model),
        |image, announced| assert!(announced < Some(manifest(image).unwrap().next_depth())),
    );
    assert!(!depths.is_empty());
}

#[test]
fn a_quota_that_is_full_of_leftovers_is_freed_and_the_search_gets_on() {
    let scenario = Scenario::block(5);
    let filler = vec![1; 100_000];
    for name in [TEMP_PREFIX, "0005-0123456789abcdef.pack"] {
        let image = scenario
            .midway()
            .with(&Path::new(DIR).join(name), Some(&filler));
        let model = under_quota(&image, used_bytes(&image, "/home"));
        scenario.assert_right(&scenario.quick(&model).run().unwrap());
        for cut in crash_images(&model) {
            scenario.assert_recovers(&cut);
        }
    }
}

#[test]
fn a_data_directory_whose_quota_is_full_is_passed_over() {
    let scenario = Scenario::block(6).on_two_disks();
    let image = scenario
        .midway()
        .with("/a/filler".as_ref(), Some(&vec![1; 200_000]));
    let model = under_quota(&image, 200_000);
    scenario.assert_right(&scenario.slow(&model).run().unwrap());
}
