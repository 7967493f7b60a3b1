//! Shrinks a test on which a back end disagrees with the interpreter.
//!
//! A candidate that no longer builds, traps on the interpreter or has a race is dropped.

use std::ops::Range;

use super::KEEP;
use crate::harness::process::run_briefly;

/// The smallest test that was found to fail in the same way: by a crash, or else by its results.
pub fn reduce(path: &str, source: &str) -> String {
    let symptom = |lines: &[String]| {
        let failure = run_briefly(path, lines.join("\n").as_bytes()).err()?;
        let is_sound = failure.is_disagreement && !failure.report.contains("ferrocl: race");
        is_sound.then(|| failure.report.contains("differs from the interpreter"))
    };
    let mut lines: Vec<String> = source.lines().map(String::from).collect();
    let original = symptom(&lines).expect("a test that passes on the interpreter only");
    loop {
        let before = lines.concat().len();
        for edits in [removals, simplifications] {
            // From the end, so that a use goes before the declaration that it needs.
            let mut at = lines.len();
            while at > 0 {
                let still_fails = |candidate: &Vec<String>| symptom(candidate) == Some(original);
                match edits(&lines, at - 1).into_iter().find(still_fails) {
                    Some(smaller) => (at, lines) = (at.min(smaller.len()), smaller),
                    None => at -= 1,
                }
            }
        }
        if lines.concat().len() == before {
            return lines.join("\n") + "\n";
        }
    }
}

fn is_fixed(line: &str) -> bool {
    line.ends_with(KEEP) || line.starts_with(['/', '#']) || line.trim_start().starts_with('}')
}

/// The test without the statement that starts at this line, and without just its braces.
fn removals(lines: &[String], at: usize) -> Vec<Vec<String>> {
    let with = |whole: Range<usize>, kept: Range<usize>| {
        [&lines[..whole.start], &lines[kept], &lines[whole.end..]].concat()
    };
    if is_fixed(&lines[at]) {
        return Vec::new();
    }
    // The lines of the statement that end at its own depth of braces, or pass through it.
    let (mut starts, mut depth) = (Vec::new(), 0);
    for (number, line) in lines.iter().enumerate().skip(at) {
        let closes = usize::from(line.trim_start().starts_with('}'));
        if depth <= closes {
            starts.push(number);
        }
        depth = (depth + line.matches('{').count()).saturating_sub(line.matches('}').count());
        if depth == 0 {
            break;
        }
    }
    let whole = at..starts[starts.len() - 1] + 1;
    let bodies = starts.windows(2).map(|pair| pair[0] + 1..pair[1]);
    std::iter::once(0..0).chain(bodies).map(|kept| with(whole.clone(), kept)).collect()
}

/// The test with one parenthesised part of this line replaced by a constant, the largest first.
fn simplifications(lines: &[String], at: usize) -> Vec<Vec<String>> {
    let line = &lines[at];
    if is_fixed(line) || line.contains("SYNC") {
        return Vec::new();
    }
    let (mut open, mut groups) = (Vec::new(), Vec::new());
    for (position, mark) in line.match_indices(['(', ')']) {
        if mark == "(" {
            open.push(position + 1);
        } else {
            groups.extend(open.pop().map(|start| start..position));
        }
    }
    // A group with no space is a cast or is short, and one that counts is what ends a loop.
    groups.retain(|group| line[group.clone()].contains(' ') && !line[group.clone()].contains("++"));
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let replaced = |group: Range<usize>| {
        let mut lines = lines.to_vec();
        lines[at].replace_range(group, "1");
        lines
    };
    groups.into_iter().map(replaced).collect()
}
