//! A process with all its descendants, as each system has them.

use std::io;
use std::process::{Child, Command};

use super::scratch::LastWill;

pub(super) struct ProcessTree {
    /// On Unix this is also the number of the group, which its children inherit.
    leader: u32,
    _will: LastWill,
}

impl ProcessTree {
    /// Starts `command` at the head of a new tree.
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let child = command.spawn()?;
        let leader = child.id();
        let will = LastWill::new(r#"kill -s KILL -- "-$1""#, leader.to_string());
        Ok((child, Self { leader, _will: will }))
    }

    /// The sum of the peaks in resident memory of its living processes. Only Linux tells.
    ///
    /// `wait4` would not do: the peak that it reports starts from that of the parent.
    pub fn peak_bytes(&self) -> Option<u64> {
        let peak = |process: u32| {
            let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
            let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
            let kibibytes: u64 = line.split_whitespace().next()?.parse().ok()?;
            Some(1024 * kibibytes)
        };
        self.members().into_iter().filter_map(peak).reduce(|a, b| a + b)
    }

    /// The leader and, on Linux, its descendants, even those that have left the group.
    fn members(&self) -> Vec<u32> {
        let mut members = vec![self.leader];
        let mut next = 0;
        while let Some(&process) = members.get(next) {
            let threads = std::fs::read_dir(format!("/proc/{process}/task"));
            for thread in threads.into_iter().flatten().flatten() {
                let children = std::fs::read_to_string(thread.path().join("children"));
                let children = children.unwrap_or_default();
                members.extend(children.split_whitespace().flat_map(str::parse::<u32>));
            }
            next += 1;
        }
        members
    }
}

#[cfg(unix)]
impl ProcessTree {
    pub fn pause(&self) {
        self.signal_group(libc::SIGSTOP);
    }

    pub fn resume(&self) {
        self.signal_group(libc::SIGCONT);
    }

    pub fn kill(&self) {
        // Once stopped, the group can start no more children.
        self.pause();
        for &descendant in &self.members()[1..] {
            signal(descendant as libc::pid_t, libc::SIGKILL);
        }
        self.signal_group(libc::SIGKILL);
    }

    fn signal_group(&self, number: libc::c_int) {
        signal(-(self.leader as libc::pid_t), number);
    }
}

#[cfg(unix)]
fn signal(target: libc::pid_t, number: libc::c_int) {
    // SAFETY: `kill` takes no pointers and touches none of this process's memory.
    unsafe { libc::kill(target, number) };
}

#[cfg(not(unix))]
impl ProcessTree {
    pub fn pause(&self) {}

    pub fn resume(&self) {}

    pub fn kill(&self) {
        Command::new("taskkill").args(["/F", "/T", "/PID", &self.leader.to_string()]).output().ok();
    }
}
