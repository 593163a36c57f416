//! Tells which directories draw on the same free space.
//!
//! The subvolumes of btrfs, the datasets of ZFS and the volumes of APFS each have a device number
//! of their own, and each report the free space of the whole *pool* of disks that they share.

use std::path::Path;

/// Names the pool that holds `dir`, if its file system is of a kind that has pools.
#[cfg(not(target_os = "macos"))]
pub(super) fn pool_of(dir: &Path) -> Option<String> {
    let mounts = std::fs::read("/proc/self/mountinfo").ok()?;
    let dir = dir.canonicalize().ok()?;
    pool_among_mounts(&String::from_utf8_lossy(&mounts), &dir.to_string_lossy())
}

/// Names the pool that holds `dir`, if its file system is of a kind that has pools.
#[cfg(target_os = "macos")]
pub(super) fn pool_of(dir: &Path) -> Option<String> {
    fn text(field: &[std::ffi::c_char]) -> String {
        let before_nul = field.iter().take_while(|&&byte| byte != 0);
        before_nul.map(|&byte| char::from(byte as u8)).collect()
    }
    let stat = rustix::fs::statfs(dir).ok()?;
    pool_name(&text(&stat.f_fstypename), &text(&stat.f_mntfromname))
}

/// The pool of a file system of this kind, which is mounted from `source`.
fn pool_name(kind: &str, source: &str) -> Option<String> {
    let pool = match kind {
        // All subvolumes are mounted from the same device.
        "btrfs" => source,
        // The dataset `tank/a/b` and the snapshot `tank@monday` belong to the pool `tank`.
        "zfs" => source.split(['/', '@']).next()?,
        // The volume `/dev/disk3s5` belongs to the container with the number 3.
        "apfs" => source.strip_prefix("/dev/disk")?.split('s').next()?,
        _ => return None,
    };
    Some(format!("{kind} {pool}"))
}

/// The pool of the mount that holds `dir`. `mounts` is the text of Linux's `/proc/self/mountinfo`.
#[cfg(any(test, not(target_os = "macos")))]
fn pool_among_mounts(mounts: &str, dir: &str) -> Option<String> {
    // The file writes these characters of a path in octal.
    let mut escaped = String::new();
    for character in dir.chars() {
        match character {
            ' ' | '\t' | '\n' | '\\' => escaped += &format!("\\{:03o}", character as u32),
            _ => escaped.push(character),
        }
    }

    let mut longest = 0;
    let mut pool = None;
    for line in mounts.lines() {
        // The mount point is the fifth field. The kind and the source come after a lone dash.
        let mount_point = line.split(' ').nth(4)?;
        let mut after_dash = line.split_once(" - ")?.1.split(' ');
        // Of two mounts on the same point, the later hides the earlier.
        if Path::new(&escaped).starts_with(mount_point) && mount_point.len() >= longest {
            longest = mount_point.len();
            pool = pool_name(after_dash.next()?, after_dash.next()?);
        }
    }
    pool
}

#[cfg(test)]
mod tests {
    use super::*;

    const MOUNTS: &str = "\
31 22 0:40 /home /home rw shared:2 - btrfs /dev/sdb rw,subvol=/home
22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw
32 22 0:40 /big /mnt/big\\040disk rw - btrfs /dev/sdb rw,subvol=/big
33 31 0:41 / /home/other rw - btrfs /dev/sdc rw,subvol=/
34 22 0:50 / /tank rw - zfs tank rw
35 34 0:51 / /tank/runs rw - zfs tank/runs rw
36 22 0:52 / /pond rw - zfs pond/runs rw
";

    #[test]
    fn subvolumes_and_datasets_are_known_by_their_pools() {
        for (dir, expected) in [
            ("/home/nested/subvolume", Some("btrfs /dev/sdb")),
            ("/mnt/big disk/run", Some("btrfs /dev/sdb")),
            ("/home/other/run", Some("btrfs /dev/sdc")),
            ("/tank", Some("zfs tank")),
            ("/tank/runs/a", Some("zfs tank")),
            ("/pond", Some("zfs pond")),
            ("/homework", None),
        ] {
            assert_eq!(pool_among_mounts(MOUNTS, dir).as_deref(), expected, "{dir}");
        }
    }

    #[test]
    fn the_volumes_of_one_container_of_macos_share_a_pool() {
        let pool = |source| pool_name("apfs", source).unwrap();
        assert_eq!(pool("/dev/disk3s5"), pool("/dev/disk3s1s1"));
        assert_ne!(pool("/dev/disk3s5"), pool("/dev/disk31s5"));
    }
}
