//! Runs small searches in which one bit of memory flips, and sees what the guards make of it.

use super::image::Image;
use super::model::Model;
use super::scenario::Scenario;
use crate::guard::{Guard, Guards, Injection, Site};
use crate::{Event, Scrutiny, Search};

/// The number of flips that are tried at each site.
const TRIALS: usize = 8;

/// Makes `search` flip a bit as `injection` says.
pub fn with_injection<'a>(mut search: Search<'a>, injection: &'static Injection) -> Search<'a> {
    search.request.options.guards = Guards {
        injection: Some(injection),
    };
    search
}

/// An injection that lives as long as the test does, as [`Guards`] needs.
pub fn injection(site: Site, nth: u64, random: u64, off: Option<Guard>) -> &'static Injection {
    Box::leak(Box::new(Injection::new(site, nth, random, off)))
}

/// Searches with one flip. If that one call ends with the right counts and leaves a run that can
/// be made sound, this returns the number of mendings, each of which must have been logged.
fn mendings_of(scenario: &Scenario, injection: &'static Injection) -> Option<u64> {
    let model = Model::sound(&Image::default());
    let mut warnings = 0;
    let search = scenario.slow(&model).on_event(|event| {
        warnings += u64::from(matches!(event, Event::Warning(_)));
    });
    let summary = with_injection(search, injection).run().ok()?;
    // A flip in a pack that the search never read again is still there, for a repair to mend.
    let verdict = scenario.quick(&model).repair(Scrutiny::Deep).ok()?;
    let is_sound =
        verdict.failed_check.is_none() && scenario.recovery_problem(&model.image()).is_none();
    if !scenario.is_right(&summary) || !is_sound {
        return None;
    }
    let mendings = summary.provenance.mendings.total();
    assert_eq!(warnings, mendings);
    Some(mendings)
}

/// Some moments and bits for flips at `site`, the same each time.
fn flips(scenario: &Scenario, site: Site) -> Vec<(u64, u64)> {
    let never = injection(site, u64::MAX, 0, None);
    assert_eq!(mendings_of(scenario, never), Some(0));
    assert!(never.passes() > 0, "{scenario:?} never comes to {site:?}");
    let mut rng = fastrand::Rng::with_seed(site as u64);
    (0..TRIALS)
        .map(|_| (rng.u64(..never.passes()), rng.u64(..)))
        .collect()
}

/// Checks that no flip at `site` does any harm, and that some are noticed and counted.
pub fn assert_is_mended(scenario: &Scenario, site: Site) {
    let mut noticed = 0;
    for (nth, random) in flips(scenario, site) {
        match mendings_of(scenario, injection(site, nth, random, None)) {
            Some(mendings) => noticed += mendings,
            None => panic!("flip {nth} at {site:?} with {random} harms {scenario:?}"),
        }
    }
    assert!(
        noticed > 0,
        "no flip at {site:?} was noticed in {scenario:?}"
    );
}

/// Like [`assert_is_mended`], and checks that one of the same flips does harm without `guard`.
pub fn assert_is_guarded_by(scenario: &Scenario, site: Site, guard: Guard) {
    assert_is_mended(scenario, site);
    let does_harm =
        |(nth, random)| mendings_of(scenario, injection(site, nth, random, Some(guard))).is_none();
    let is_needed = flips(scenario, site).into_iter().any(does_harm);
    assert!(
        is_needed,
        "{site:?} does as well without {guard:?} in {scenario:?}"
    );
}
