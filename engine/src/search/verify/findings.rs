//! What a check has found, and how that is listed and recorded.

use super::Damage;
use super::comparison::Comparison;
use super::repair::Repair;
use super::survey::Survey;
use crate::error::{Error, Result};
use crate::guard::Mendings;
use crate::run::Manifest;
use crate::{FailedCheck, Rebuilt};
use std::path::{Path, PathBuf};

/// What a check has found out about a run's packs and layers.
pub(super) struct Findings {
    pub survey: Survey,
    /// See [`PackDirs::borrowed_from`](crate::run::PackDirs::borrowed_from).
    pub borrowed_from: Vec<PathBuf>,
    /// What came of building layers again, if any were.
    pub comparison: Option<Comparison>,
    /// The record of those layers, if they all came out the same.
    pub rebuilt: Option<Rebuilt>,
    /// The check that the run has failed, now or earlier.
    pub failed_check: Option<FailedCheck>,
    /// The run's mendings, with those of this check.
    pub mendings: Mendings,
}

impl Findings {
    /// All that is wrong with the run in `dir`, in the order of the paths. `damaged_copy` is what
    /// is wrong with a copy of its manifest.
    pub fn list_damage(&self, damaged_copy: Option<Error>, dir: &Path) -> Result<Vec<Damage>> {
        let mut damage: Vec<Damage> = self.survey.damaged.values().cloned().collect();
        damage.extend(self.survey.mendable.values().cloned());
        for folder in &self.borrowed_from {
            damage.push(Damage {
                path: dir.into(),
                cause: format!(
                    "this copy of the run lacks packs that are only in {}, where its original may \
                     delete them",
                    folder.display()
                ),
            });
        }
        if let Some(error) = damaged_copy {
            damage.push(Damage::from_error(error)?);
        }
        if let Some(failure) = &self.failed_check {
            damage.push(Damage {
                path: dir.into(),
                cause: failure.cause(),
            });
        }
        damage.sort_unstable();
        Ok(damage)
    }

    pub fn plan_repair(&self, manifest: &Manifest) -> Repair<'_> {
        Repair::plan(manifest, &self.survey, self.failed_check.as_ref())
    }

    /// Writes down in a manifest which layers were built again, or which check has failed.
    pub fn write_into(&self, manifest: &mut Manifest) {
        manifest.failed_check = self.failed_check.clone();
        if let Some(new) = &self.rebuilt
            && !manifest.rebuilt.iter().any(|old| old.includes(new))
        {
            manifest.rebuilt.retain(|old| !new.includes(old));
            manifest.rebuilt.push(new.clone());
        }
    }
}
