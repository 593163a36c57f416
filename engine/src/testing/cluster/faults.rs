//! Searches on a cluster in which a rank, a disk or the network fails.

use super::harness::{
    Layout, NetworkFault, TestCluster, disks_of_unfinished_run, empty_disks, pack_paths,
};
use crate::testing::image::Image;
use crate::testing::model::{Fault, Model, Quirks};
use crate::testing::scenario::{DIR, Scenario, manifest, on};
use crate::{Cancel, Error, Keep, Scrutiny, Search, Stop};
use std::io::ErrorKind;
use std::path::Path;

/// Checks that a new cluster with these disks finishes the search with the right counts.
fn assert_resumes(scenario: &Scenario, layout: Layout, images: &[Image]) {
    let summary = TestCluster::new(layout, images).run(scenario).unwrap();
    scenario.assert_right(&summary);
}

fn assert_names_as_damaged(error: &Error, expected: impl AsRef<Path>) {
    let Error::Damaged { path, .. } = error else {
        panic!("{error}");
    };
    assert_eq!(path, expected.as_ref(), "{error}");
}

#[test]
fn a_power_cut_at_any_message_leaves_a_run_that_resumes() {
    let scenario = Scenario::block(5);
    for layout in [Layout::Shared, Layout::Local] {
        for message in 1.. {
            let mut cluster = TestCluster::new(layout, &empty_disks(2));
            cluster.network_fault = Some(NetworkFault::KillAt(message));
            let outcome = cluster.run(&scenario);
            let Some(images) = cluster.images_at_kill() else {
                // The search ended before this message, so every message has been tried.
                assert!(outcome.is_ok());
                assert!(message > 30);
                break;
            };
            // The first power cut of an image is the one that keeps only what was synced.
            let synced: Vec<Image> = images
                .iter()
                .map(|image| image.power_cuts().remove(0))
                .collect();
            assert_resumes(&scenario, layout, &synced);
        }
    }
}

#[test]
fn a_failure_of_any_call_on_a_follower_stops_all_ranks_and_names_it() {
    let scenario = Scenario::block(4);
    for fault in [
        Fault::Once(ErrorKind::Other),
        Fault::Permanent(ErrorKind::StorageFull),
        Fault::Panic,
    ] {
        for call in 0.. {
            let quirks = Quirks {
                fault: Some((fault, call)),
                ..Quirks::default()
            };
            let mut cluster = TestCluster::local(&empty_disks(2));
            cluster.disks[1] = Model::new(&Image::default(), quirks);
            let outcome = cluster.run(&scenario);
            if !cluster.disks[1].state().struck {
                // The search ended before this call, so every call has been tried.
                assert!(call > 3);
                break;
            }
            match outcome {
                Ok(summary) => scenario.assert_right(&summary),
                Err(error) => {
                    // The error names either the rank or its directory.
                    let text = error.to_string();
                    assert!(text.contains("rank 1") || text.contains("rank-1"), "{text}");
                }
            }
            assert!(!cluster.aborted());
            assert_resumes(&scenario, Layout::Local, &cluster.images());
        }
    }
}

#[test]
fn silence_or_a_garbled_message_ends_every_rank() {
    let scenario = Scenario::block(8);
    for (fault, cause) in [
        (NetworkFault::SilenceFrom(60), "silent"),
        (NetworkFault::Garble(60), "garbled"),
    ] {
        let mut cluster = TestCluster::local(&empty_disks(3));
        cluster.network_fault = Some(fault);
        let error = cluster.run(&scenario).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert!(cluster.aborted(), "{error}");
        assert_resumes(&scenario, Layout::Local, &cluster.images());
    }
}

#[test]
fn a_follower_that_leaves_early_ends_every_rank() {
    let cluster = TestCluster::shared(&Image::default(), 2);
    let scenario = Scenario::block(8);
    let outcomes = cluster.launch(2, |rank, joined| {
        if rank > 0 {
            return None;
        }
        let joined = joined.unwrap();
        Some(scenario.slow(&cluster.disks[0]).cluster(&joined).run())
    });
    assert!(matches!(outcomes[0], Some(Err(Error::Cluster(_)))));
    assert!(cluster.aborted());
}

#[test]
fn a_signal_to_a_follower_and_the_disk_limit_end_in_a_commit() {
    let scenario = Scenario::block(10);
    let cluster = TestCluster::local(&empty_disks(2));

    let cancel = Cancel::new();
    cancel.cancel();
    let cancelled = cluster.run_with(&scenario, |rank, search| match rank {
        1 => search.cancel(&cancel),
        _ => search,
    });
    assert!(matches!(cancelled, Err(Error::Stopped(Stop::Cancelled))));

    let unlimited = TestCluster::local(&empty_disks(2)).run(&scenario).unwrap();
    let limit = unlimited.provenance.peak_disk_bytes / 2;
    let stopped = cluster.run_with(&scenario, |_, search| search.max_disk(limit));
    assert!(
        matches!(stopped, Err(Error::Stopped(Stop::DiskLimit(_)))),
        "{stopped:?}"
    );

    let images = cluster.images();
    let mut used = 0;
    for image in &images {
        for pack in pack_paths(image) {
            used += image.bytes(&pack).unwrap().len() as u64;
        }
    }
    assert!(used <= limit);
    assert!(manifest(&images[0]).unwrap().counts.len() > 5);
    assert_resumes(&scenario, Layout::Local, &images);
}

#[test]
fn a_missing_node_directory_is_named_and_nothing_is_changed() {
    let images = disks_of_unfinished_run(3, Keep::default());
    let scenario = Scenario::block(10);

    let one_emptied = TestCluster::local(&[images[0].clone(), Image::default(), images[2].clone()]);
    assert_names_as_damaged(&one_emptied.run(&scenario).unwrap_err(), "/node/rank-1");
    for disk in &one_emptied.disks {
        assert!(disk.state().history.is_empty());
    }

    let one_absent = TestCluster::local(&images[..2]);
    assert_names_as_damaged(&one_absent.run(&scenario).unwrap_err(), "/node/rank-2");

    let first_disk = Model::new(&images[0], Quirks::default());
    let repaired_alone = on(&first_disk, Search::resume(DIR)).repair(Scrutiny::Stored);
    assert_names_as_damaged(&repaired_alone.unwrap_err(), "/node/rank-1");
}

#[test]
fn swapped_node_directories_are_named_and_do_no_harm() {
    let mut images = disks_of_unfinished_run(3, Keep::default());
    images.swap(1, 2);
    let scenario = Scenario::block(11);
    let (summary, warnings) = TestCluster::local(&images)
        .run_with_warnings(&scenario, |_, search| search)
        .unwrap();
    scenario.assert_right(&summary);

    let warnings = warnings.concat();
    for expected in [
        "/node/rank-1 holds the packs of rank 1, but is now with rank 2",
        "/node/rank-2 holds the packs of rank 2, but is now with rank 1",
    ] {
        assert!(warnings.contains(expected), "{warnings}");
    }
}

#[test]
fn a_damaged_pack_on_another_node_is_named_and_repaired() {
    let mut images = disks_of_unfinished_run(2, Keep::Newest(4));
    let scenario = Scenario::block(10);
    let newest = pack_paths(&images[1]).pop().unwrap();
    // This is more damage than the pack's parity can mend.
    let bytes = vec![0; images[1].bytes(&newest).unwrap().len()];
    images[1] = images[1].with(&newest, Some(&bytes));

    let error = TestCluster::local(&images).run(&scenario).unwrap_err();
    assert_names_as_damaged(&error, &newest);

    let cluster = TestCluster::local(&images);
    let repaired = cluster
        .lead(&scenario, |search| search.repair(Scrutiny::Stored))
        .unwrap();
    let damaged: Vec<_> = repaired.damage.iter().map(|damage| &damage.path).collect();
    assert_eq!(damaged, [&newest]);

    let verified = cluster
        .lead(&scenario, |search| search.verify(Scrutiny::Deep))
        .unwrap();
    assert!(verified.damage.is_empty());
    assert!(verified.recomputed.is_some());
    assert_resumes(&scenario, Layout::Local, &cluster.images());
}

#[test]
fn a_copy_of_a_run_leaves_the_directories_of_the_nodes_as_they_are() {
    const COPY: &str = "/home/copy";
    let mut images = disks_of_unfinished_run(2, Keep::default());
    images[0] = images[0].with_tree(DIR, COPY, true);
    let scenario = Scenario::block(9);
    let resume_copy = |cluster: &TestCluster, data_dir: &str| {
        cluster.run_with(&scenario, |_, mut search| {
            search.request.options.data_dirs = vec![data_dir.into()];
            search.dir(COPY)
        })
    };

    let cluster = TestCluster::local(&images);
    let error = resume_copy(&cluster, "/node").unwrap_err();
    assert!(matches!(error, Error::Refused { .. }), "{error}");
    for disk in &cluster.disks {
        assert!(disk.state().history.is_empty());
    }

    // The copy may go on in other directories, or in the same if the original is out of sight.
    for (original, data_dir) in [(DIR, "/other"), ("/home/away", "/node")] {
        let mut images = images.clone();
        if original != DIR {
            images[0] = images[0].with_tree(DIR, original, false);
        }
        let cluster = TestCluster::local(&images);
        scenario.assert_right(&resume_copy(&cluster, data_dir).unwrap());
        let resumed = cluster.run_with(&scenario, |_, search| search.dir(original));
        scenario.assert_right(&resumed.unwrap());
    }
}
