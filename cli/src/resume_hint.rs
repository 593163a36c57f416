//! Writes the command that carries on a stopped call.
//!
//! A run remembers few of a call's options. A bare `puzgraph resume` would therefore search to the
//! end with half the machine's memory, whatever limits the stopped call had.

use crate::formats::words::{shell_quoted, shell_word};
use crate::output_args::OutputArgs;
use crate::search_args::{MachineArgs, SearchArgs};
use crate::units::{exact_duration, exact_size};
use clap::ValueEnum;
use puzgraph_engine::Keep;
use std::path::Path;

/// Returns the command that resumes the run in `dir` with the limits and the output of `args`.
/// Options that only shape a new run, such as `--engine`, are left out.
pub fn command(dir: &Path, args: &SearchArgs) -> String {
    let mut line = CommandLine(format!("puzgraph resume {}", shell_quoted(dir)));
    line.option("max-depth", args.max_depth);
    line.option("time-limit", args.time_limit.map(exact_duration));
    line.option("max-disk", args.max_disk.map(exact_size));
    match args.keep_layers {
        Some(Keep::Newest(layers)) => line.option("keep-layers", Some(layers)),
        Some(Keep::All) => line.option("keep-layers", Some("all")),
        _ => {}
    }
    add_machine_options(&mut line, &args.machine);
    add_output_options(&mut line, &args.output);
    line.flag("quiet", args.quiet);
    line.option("ranks", args.cluster.ranks);
    line.0
}

fn add_machine_options(line: &mut CommandLine, args: &MachineArgs) {
    line.option("threads", args.threads);
    line.option("memory", args.memory.map(exact_size));
    for dir in &args.data_dir {
        line.option("data-dir", Some(dir.display()));
    }
    line.option("kernel", args.kernel.and_then(name_of));
    line.flag("no-direct-io", args.no_direct_io);
}

fn add_output_options(line: &mut CommandLine, args: &OutputArgs) {
    line.option("format", args.format.and_then(name_of));
    line.option("output", args.output.as_deref().map(Path::display));
    line.option("title", args.title.as_ref());
    line.flag("log", args.log);
    line.option("table", args.table.as_deref().map(Path::display));
    line.option("replay-limit", args.replay_limit.map(exact_duration));
}

/// Returns the word by which `value` is chosen on the command line.
fn name_of(value: impl ValueEnum) -> Option<String> {
    Some(value.to_possible_value()?.get_name().to_owned())
}

struct CommandLine(String);

impl CommandLine {
    fn flag(&mut self, name: &str, is_set: bool) {
        if is_set {
            self.0 += &format!(" --{name}");
        }
    }

    fn option(&mut self, name: &str, value: Option<impl ToString>) {
        let Some(value) = value else {
            return;
        };
        let value = value.to_string();
        // As a word of its own, such a value would be read as another option.
        let separator = if value.starts_with('-') { '=' } else { ' ' };
        self.0 += &format!(" --{name}{separator}{}", shell_word(&value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::Parser;

    #[derive(Parser)]
    struct Call {
        #[command(flatten)]
        search: SearchArgs,
    }

    fn hint(options: &str) -> String {
        let call = Call::parse_from(format!("run {options}").split(' '));
        command(Path::new("my run"), &call.search)
    }

    #[test]
    fn every_option_that_a_run_forgets_is_repeated() {
        let options = "--max-depth 33 --time-limit 1h30m --max-disk 450GB --keep-layers all \
                       --threads 3 --memory 1GiB --data-dir a --data-dir b --kernel avx2 \
                       --no-direct-io --format html --output out --title=-1 --log --table t \
                       --replay-limit 5s --quiet --ranks 2";
        assert_eq!(hint(options), format!("puzgraph resume 'my run' {options}"));
        let bare = hint("--engine block --no-symmetry --no-transpose");
        assert_eq!(bare, "puzgraph resume 'my run'");
    }
}
