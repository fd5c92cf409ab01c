//! Sorts rows without a script. Each column has a radio button for either direction, each row has
//! its rank in every column, and the checked button decides which rank is the row's `order`.

use maud::{Markup, html};

/// Each heading, with the direction that the first click gives.
const COLUMNS: [(&str, Direction); 5] = [
    ("Signature", ASCENDING),
    ("Files", DESCENDING),
    ("Before", ASCENDING),
    ("After", ASCENDING),
    ("Status", ASCENDING),
];
/// The record lists bugs in this order.
const INITIAL: (&str, Direction) = ("Files", DESCENDING);

type Direction = &'static str;
const ASCENDING: Direction = "ascending";
const DESCENDING: Direction = "descending";

pub fn style() -> String {
    let rules = COLUMNS.map(|(column, _)| {
        format!(
            ".bugs:has(#{column}-{ASCENDING}:checked) > .bug {{ order: var(--{column}); }}\n\
             .bugs:has(#{column}-{DESCENDING}:checked) > .bug {{ order: calc(-1 * var(--{column})); }}\n"
        )
    });
    rules.concat()
}

/// A heading shows one of its two labels: the one for the direction that the next click gives.
pub fn headings() -> Markup {
    html! {
        div.row.headings role="radiogroup" aria-label="Sort by" {
            @for (column, first) in COLUMNS {
                @let directions = [first, if first == ASCENDING { DESCENDING } else { ASCENDING }];
                div {
                    @for direction in directions {
                        input type="radio" name="sort" id={ (column) "-" (direction) } class=(direction)
                            aria-label={ (column) ", " (direction) } checked[(column, direction) == INITIAL];
                    }
                    @for direction in directions {
                        label for={ (column) "-" (direction) } { (column) }
                    }
                }
            }
        }
    }
}

/// Equal keys share a rank, so ties keep the record's order in both directions.
pub fn ranks<K: Ord>(keys: impl Iterator<Item = K>) -> Vec<usize> {
    let keys: Vec<K> = keys.collect();
    let mut sorted: Vec<&K> = keys.iter().collect();
    sorted.sort();
    (keys
        .iter()
        .map(|key| sorted.partition_point(|other| *other < key)))
    .collect()
}

/// The `style` attribute of a row. `ranks` has those of all rows, for each column.
pub fn row_style(ranks: &[Vec<usize>; COLUMNS.len()], row: usize) -> String {
    (COLUMNS.iter().zip(ranks))
        .map(|((column, _), ranks)| format!("--{column}:{};", ranks[row]))
        .collect()
}
