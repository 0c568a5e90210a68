//! The manual says what the code does.

#[test]
fn the_readme_begins_with_the_basic_example() {
    let readme = include_str!("../../README.md").replace('\r', "");
    let block = readme.split("```rust").nth(1).unwrap();
    let block = block
        .split_once('\n')
        .unwrap()
        .1
        .split("```")
        .next()
        .unwrap();
    let example = include_str!("../../examples/basic.rs").replace('\r', "");
    assert_eq!(block, example.split_once("\n\n").unwrap().1);
}
