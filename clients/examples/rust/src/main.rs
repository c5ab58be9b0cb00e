//! A Thera bot on standard input and output: it reads a turn a line, and answers with a line.

use serde_json::{json, Value};
use std::error::Error;
use std::io::{self, BufRead, Write};

/// Climb as high as possible. A move reads `b2-c3+d4`, and one that wins ends in `#`.
fn santorini_worth(view: &Value, action: &str) -> u64 {
    match action.as_bytes() {
        [_, _, b'-', file, rank, ..] => {
            let square = usize::from(rank - b'1') * 5 + usize::from(file - b'a');
            view["levels"][square].as_u64().unwrap_or(0)
        }
        _ => 0,
    }
}

/// Score a card if possible, as in `stay+red-farm-corner`. Draw tiles, and never swap.
fn akrotiri_worth(action: &str) -> u64 {
    2 * u64::from(action.contains('+')) + u64::from(action == "tile")
}

fn worth(turn: &Value, action: &str) -> u64 {
    match turn["game"].as_str() {
        Some("santorini") => santorini_worth(&turn["view"], action),
        Some("akrotiri") => akrotiri_worth(action),
        _ => 0,
    }
}

/// The legal action of most worth. The version breaks ties, so a turn can be repeated.
fn choose(turn: &Value) -> Option<Value> {
    let legal = turn["legal"].as_array()?.iter().filter_map(Value::as_str);
    let most = legal.clone().map(|action| worth(turn, action)).max()?;
    let best: Vec<&str> = legal.filter(|action| worth(turn, action) == most).collect();
    let action = best[turn["version"].as_u64()? as usize * 31 % best.len()];
    Some(json!({"action": action, "note": format!("worth {most}, one of {}", best.len())}))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut output = io::stdout().lock();
    for line in io::stdin().lock().lines() {
        let turn: Value = serde_json::from_str(&line?)?;
        // Standard output is for answers alone. Debug with eprintln!.
        writeln!(output, "{}", choose(&turn).ok_or("the line is not a turn")?)?;
        output.flush()?;
    }
    Ok(())
}
