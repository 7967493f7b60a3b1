//! Shrinks a generated test on which a back end disagrees with the interpreter.
//!
//! A candidate that no longer builds, or that traps on the interpreter, is no disagreement and so is
//! dropped. The edits keep clear of what would make a race instead.

use std::ops::Range;

use super::KEEP;
use crate::harness::process::run_apart;

/// The smallest test that was found to fail in the same way: by a crash, or else by its results.
pub fn reduce(source: &str) -> String {
    let symptom = |lines: &[String]| {
        let failure = run_apart("reduced.cl", lines.join("\n").as_bytes()).err()?;
        failure.is_disagreement.then(|| failure.report.contains("differs from the interpreter"))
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
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut starts = vec![at];
    while let Some(&last) = starts.last().filter(|&&last| lines[last].ends_with('{')) {
        let closing = (last + 1..lines.len()).find(|&next| {
            indent(&lines[next]) == indent(&lines[at]) && lines[next].trim_start().starts_with('}')
        });
        let Some(closing) = closing else { return Vec::new() };
        starts.push(closing);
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
