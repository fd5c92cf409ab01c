//! Many inputs: groups them by failure, reduces each group, and keeps a folder of the results.

mod page;
mod record;
