//! The lexical side of assembly: strings, comments and where an instruction ends.

/// Whether a string is open at the end of `line`, given whether one was at its start.
pub fn ends_in_string(line: &str, mut in_string: bool) -> bool {
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            '"' => in_string = !in_string,
            ';' if !in_string => break,
            _ => {}
        }
    }
    in_string
}

/// The true number of the line that the assembler, which skips those within strings, has at `at`.
pub fn line_number(text: &str, at: usize) -> usize {
    let mut in_string = false;
    let mut counted = (1..).zip(text.split('\n')).filter(|(_, line)| {
        let is_counted = !in_string;
        in_string = ends_in_string(line, in_string);
        is_counted
    });
    counted.nth(at).map_or(at + 1, |(number, _)| number)
}

/// The comments that a disassembler put first, and then each instruction with its line ending.
pub fn split(text: &str) -> (&str, Vec<&str>) {
    let lines = || text.split_inclusive('\n');
    let header: usize = (lines().take_while(|line| line.starts_with(';')))
        .map(str::len)
        .sum();
    let (mut statements, mut in_string) = (Vec::new(), false);
    let (mut start, mut end) = (header, header);
    for line in text[header..].split_inclusive('\n') {
        end += line.len();
        in_string = ends_in_string(line, in_string);
        if !in_string {
            statements.extend(Some(&text[start..end]).filter(|it| !it.trim().is_empty()));
            start = end;
        }
    }
    (&text[..header], statements)
}
