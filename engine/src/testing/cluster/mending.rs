//! Searches on a cluster that meet a flipped bit or a lost sector, and go on.

use super::harness::{NetworkFault, TestCluster, disks_of_unfinished_run, empty_disks, pack_paths};
use crate::guard::Site;
use crate::testing::faults::sectors::with_lost_sector;
use crate::testing::flips::{injection, with_injection};
use crate::testing::image::Image;
use crate::testing::model::Model;
use crate::testing::scenario::{Scenario, manifest};
use crate::{Keep, Scrutiny};
use std::path::Path;

/// Clusters in which the file at `path` on rank 1 has a flipped bit, or has lost a sector.
fn with_damage(images: &[Image], path: &Path) -> Vec<TestCluster> {
    let mut flipped = images[1].bytes(path).unwrap().to_vec();
    // This byte lies in the first entry.
    flipped[41] ^= 4;
    let mut disks = with_lost_sector(&images[1], path, 0);
    disks.push(Model::sound(&images[1].with(path, Some(&flipped))));
    let cluster_with = |disk| {
        let mut cluster = TestCluster::local(images);
        cluster.disks[1] = disk;
        cluster
    };
    disks.into_iter().map(cluster_with).collect()
}

#[test]
fn a_pack_on_another_node_is_mended_by_a_search_and_by_a_repair() {
    let keep = Keep::Newest(4);
    let images = disks_of_unfinished_run(2, keep);
    let path = pack_paths(&images[1]).pop().unwrap();
    let is_whole =
        |cluster: &TestCluster| cluster.images()[1].bytes(&path) == images[1].bytes(&path);
    let scenario = Scenario::block(10).keeping(keep);

    for cluster in with_damage(&images, &path) {
        let (summary, warnings) = cluster
            .run_with_warnings(&scenario, |_, search| search)
            .unwrap();
        scenario.assert_right(&summary);
        assert!(is_whole(&cluster));
        // Both ranks may meet the damage at the same moment.
        let mendings = summary.provenance.mendings.total();
        assert!((1..=2).contains(&mendings), "{warnings:?}");
        let name = path.to_str().unwrap();
        assert!(warnings.iter().any(|warning| warning.contains(name)));
    }

    for cluster in with_damage(&images, &path) {
        cluster
            .lead(&scenario, |search| search.repair(Scrutiny::Stored))
            .unwrap();
        assert!(is_whole(&cluster));
        let mendings = manifest(&cluster.images()[0]).unwrap().provenance.mendings;
        assert_eq!((mendings.disk, mendings.memory), (1, 0));
    }
}

#[test]
fn a_flip_on_a_follower_has_its_work_done_again_and_is_counted_once() {
    let scenario = Scenario::block(10);
    for site in [Site::DraftIndex, Site::PackRecord, Site::DraftBytes] {
        let flip = injection(site, 0, 1 << 10, None);
        let (summary, warnings) = TestCluster::local(&empty_disks(2))
            .run_with_warnings(&scenario, |rank, search| match rank {
                1 => with_injection(search, flip),
                _ => search,
            })
            .unwrap();
        scenario.assert_right(&summary);
        assert_eq!(summary.checks.balanced_layers, 10);
        assert!(flip.passes() > 0, "{site:?}");
        let mendings = summary.provenance.mendings;
        assert_eq!((mendings.memory, mendings.disk), (1, 0), "{site:?}");
        assert!(
            warnings.len() == 1 && warnings[0].contains("rank 1 on "),
            "{site:?}: {warnings:?}"
        );
    }
}

#[test]
fn a_flipped_bit_in_a_message_is_mended_and_counted() {
    let scenario = Scenario::block(8);
    for message in [1, 2, 9, 20, 21] {
        let mut cluster = TestCluster::local(&empty_disks(2));
        cluster.network_fault = Some(NetworkFault::Flip(message));
        let (summary, warnings) = cluster
            .run_with_warnings(&scenario, |_, search| search)
            .unwrap();
        scenario.assert_right(&summary);
        assert!(!cluster.aborted());
        assert_eq!(summary.provenance.mendings.memory, 1, "message {message}");
        assert!(warnings[0].contains("in a message from rank"));
    }
}
