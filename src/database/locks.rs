//! Row locks: who holds them, who waits, and which rows have changed since a snapshot.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use fanin_syntax::ast::LockStrength;

use crate::catalog::ObjectId;

/// The number of a client, or of a prepared transaction.
pub type Owner = u32;

pub type Mode = LockStrength;

/// The modes are in order of strength, and PostgreSQL's table of their conflicts is a triangle.
fn conflicts(a: Mode, b: Mode) -> bool {
    a as u8 + b as u8 >= Mode::Update as u8
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lock {
    /// A hash of the row's table and key. Two rows that share one only wait for each other needlessly.
    pub key: u64,
    pub mode: Mode,
    /// The server that holds the row. `None` is the coordinator.
    pub machine: Option<ObjectId>,
}

#[derive(Default)]
pub struct Locks(RefCell<State>);

#[derive(Default)]
struct State {
    /// By key, in the order in which they were made.
    claims: BTreeMap<u64, Vec<Claim>>,
    owners: BTreeMap<Owner, Holdings>,
    /// By key and mode, the last commit that wrote under such a lock. Those that every snapshot has seen are forgotten.
    changes: BTreeMap<u64, [u64; 4]>,
    changes_kept: usize,
    prepared: Owner,
}

struct Claim {
    owner: Owner,
    mode: Mode,
    is_granted: bool,
    /// Its commit has left for the shard, and the lock lasts until the reply is back.
    is_committed: bool,
}

#[derive(Default)]
struct Holdings {
    /// The number of commits in its oldest snapshot.
    since: u64,
    /// Each with whether it has written under it.
    locks: Vec<(Lock, bool)>,
    wait: Option<Wait>,
}

struct Wait {
    lock: Lock,
    /// It gives up if the row is changed by a later commit than this.
    snapshot: Option<u64>,
    ended: Option<Duration>,
    waker: Option<Waker>,
}

/// The owners that a claim has to wait for. One that has the row already need not queue behind those that want it.
fn blockers(claims: &[Claim], owner: Owner, mode: Mode) -> impl Iterator<Item = Owner> {
    let place = claims.iter().position(|it| it.owner == owner && it.mode == mode).unwrap_or(claims.len());
    let ahead = if claims.iter().any(|it| it.owner == owner && it.is_granted) { 0 } else { place };
    let rivals = claims.iter().enumerate().filter(move |(at, it)| it.is_granted || *at < ahead);
    rivals.filter(move |(_, it)| it.owner != owner && conflicts(it.mode, mode)).map(|(_, it)| it.owner)
}

impl State {
    fn has_changed(&self, lock: Lock, snapshot: u64) -> bool {
        let mut commits =
            self.changes.get(&lock.key).into_iter().flat_map(|commits| Mode::ALL.into_iter().zip(commits));
        commits.any(|(mode, commit)| conflicts(mode, lock.mode) && *commit > snapshot)
    }

    /// Takes away a claim, and ends the waits that it stood in the way of.
    fn withdraw(&mut self, owner: Owner, lock: Lock, now: Duration) {
        let Some(mut claims) = self.claims.remove(&lock.key) else { return };
        claims.retain(|claim| (claim.owner, claim.mode) != (owner, lock.mode));
        let mut place = 0;
        while let Some(&Claim { owner, mode, is_granted, .. }) = claims.get(place) {
            let wait = self.owners.get(&owner).and_then(|it| it.wait.as_ref()).filter(|_| !is_granted);
            let gives_up =
                wait.is_some_and(|it| it.snapshot.is_some_and(|snapshot| self.has_changed(it.lock, snapshot)));
            let is_over = wait.is_some() && (gives_up || blockers(&claims, owner, mode).next().is_none());
            if let Some(Holdings { wait: Some(wait), locks, .. }) = self.owners.get_mut(&owner).filter(|_| is_over) {
                wait.ended = Some(now);
                wait.waker.take().into_iter().for_each(Waker::wake);
                if gives_up {
                    claims.remove(place);
                    continue;
                }
                claims[place].is_granted = true;
                locks.push((wait.lock, false));
            }
            place += 1;
        }
        if !claims.is_empty() {
            self.claims.insert(lock.key, claims);
        }
    }
}

impl Locks {
    /// Prepared transactions are numbered from here on.
    pub const FIRST_PREPARED: Owner = 1 << 20;

    /// Notes a transaction's first snapshot.
    pub fn begin(&self, owner: Owner, commits: u64) {
        self.0.borrow_mut().owners.entry(owner).or_insert_with(|| Holdings { since: commits, ..Holdings::default() });
    }

    /// Whether a commit since the snapshot has written the row in a way that matters to this lock.
    pub fn has_changed(&self, lock: Lock, snapshot: u64) -> bool {
        self.0.borrow().has_changed(lock, snapshot)
    }

    /// Takes a lock, or joins its queue and gives the owner that is in the way. With a `snapshot`, it does neither if
    /// the row has changed since.
    pub fn request(&self, owner: Owner, lock: Lock, snapshot: Option<u64>) -> Option<Owner> {
        let state = &mut *self.0.borrow_mut();
        let claims = state.claims.get(&lock.key).map_or(&[][..], |claims| claims);
        let is_stale =
            snapshot.is_some_and(|it| state.has_changed(lock, it)) && !claims.iter().any(|it| it.is_committed);
        if is_stale || claims.iter().any(|it| (it.owner, it.mode) == (owner, lock.mode)) {
            return None;
        }
        let blocker = blockers(claims, owner, lock.mode).next();
        let claim = Claim { owner, mode: lock.mode, is_granted: blocker.is_none(), is_committed: false };
        state.claims.entry(lock.key).or_default().push(claim);
        let holdings = state.owners.entry(owner).or_default();
        match blocker {
            Some(_) => holdings.wait = Some(Wait { lock, snapshot, ended: None, waker: None }),
            None => holdings.locks.push((lock, false)),
        }
        blocker
    }

    /// When the owner's wait ended, by the clock of whoever ended it.
    pub fn poll_wait(&self, owner: Owner, cx: &mut Context<'_>) -> Poll<Duration> {
        let mut state = self.0.borrow_mut();
        let Some(wait) = state.owners.get_mut(&owner).and_then(|it| it.wait.as_mut()) else { return Poll::Pending };
        wait.waker = Some(cx.waker().clone());
        wait.ended.map_or(Poll::Pending, Poll::Ready)
    }

    pub fn stop_waiting(&self, owner: Owner, now: Duration) {
        let mut state = self.0.borrow_mut();
        let wait = state.owners.get_mut(&owner).and_then(|it| it.wait.take());
        wait.filter(|wait| wait.ended.is_none()).into_iter().for_each(|wait| state.withdraw(owner, wait.lock, now));
    }

    /// Whether the owner waits for itself by way of others. A machine sees only the waits for its own rows.
    pub fn is_deadlocked(&self, owner: Owner) -> bool {
        let state = self.0.borrow();
        let awaited = |owner| Some(state.owners.get(&owner)?.wait.as_ref().filter(|it| it.ended.is_none())?.lock);
        let (Some(own), mut seen, mut pending) = (awaited(owner), Vec::new(), vec![owner]) else { return false };
        while let Some(waiter) = pending.pop() {
            let Some(lock) = awaited(waiter).filter(|lock| lock.machine == own.machine) else { continue };
            for blocker in blockers(state.claims.get(&lock.key).map_or(&[], |claims| claims), waiter, lock.mode) {
                if !seen.contains(&blocker) {
                    seen.push(blocker);
                    pending.push(blocker);
                }
            }
        }
        seen.contains(&owner)
    }

    /// How many locks the owner holds.
    pub fn count(&self, owner: Owner) -> usize {
        self.0.borrow().owners.get(&owner).map_or(0, |holdings| holdings.locks.len())
    }

    /// Notes that the owner has written under these locks. They count from now, for a savepoint.
    pub fn note_writes(&self, owner: Owner, locks: impl Iterator<Item = Lock>) {
        self.0.borrow_mut().owners.entry(owner).or_default().locks.extend(locks.map(|lock| (lock, true)));
    }

    /// Notes that the owner's writes on some machines are part of this commit.
    pub fn note_commit(&self, owner: Owner, commit: u64, is_wanted: &dyn Fn(Lock) -> bool) {
        let State { claims, owners, changes, changes_kept, .. } = &mut *self.0.borrow_mut();
        let locks = owners.get_mut(&owner).into_iter().flat_map(|holdings| &mut holdings.locks);
        for (lock, is_written) in locks.filter(|(lock, is_written)| *is_written && is_wanted(*lock)) {
            changes.entry(lock.key).or_default()[lock.mode as usize] = commit;
            let own = claims.get_mut(&lock.key).into_iter().flatten().filter(|claim| claim.owner == owner);
            own.for_each(|claim| claim.is_committed = true);
            *is_written = false;
        }
        if changes.len() > 2 * *changes_kept + 1000 {
            let oldest = owners.values().map(|holdings| holdings.since).min().unwrap_or(commit);
            changes.retain(|_, commits| commits.iter().any(|commit| *commit > oldest));
            *changes_kept = changes.len();
        }
    }

    /// Releases those of the owner's locks that are wanted, apart from its first few.
    pub fn release(&self, owner: Owner, kept: usize, is_wanted: &dyn Fn(Lock) -> bool, now: Duration) {
        let state = &mut *self.0.borrow_mut();
        let Some(Holdings { locks, .. }) = state.owners.get_mut(&owner) else { return };
        let mut released: Vec<_> = locks.extract_if(kept.min(locks.len()).., |(lock, _)| is_wanted(*lock)).collect();
        // A lock is listed again for each write under it, and may be older than a savepoint.
        let older: BTreeSet<_> = locks.iter().take(kept).map(|(it, _)| (it.key, it.mode as u8)).collect();
        released.retain(|(lock, _)| !older.contains(&(lock.key, lock.mode as u8)));
        released.into_iter().for_each(|(lock, _)| state.withdraw(owner, lock, now));
    }

    pub fn end(&self, owner: Owner, now: Duration) {
        self.stop_waiting(owner, now);
        self.release(owner, 0, &|_| true, now);
        self.0.borrow_mut().owners.remove(&owner);
    }

    /// Passes the owner's locks on one machine to a prepared transaction, and gives its number.
    pub fn prepare(&self, owner: Owner, machine: Option<ObjectId>) -> Owner {
        let State { claims, owners, prepared, .. } = &mut *self.0.borrow_mut();
        *prepared = prepared.wrapping_add(1).max(Locks::FIRST_PREPARED);
        let own = &mut owners.entry(owner).or_default().locks;
        let locks: Vec<_> = own.extract_if(.., |(lock, _)| lock.machine == machine).collect();
        for (lock, _) in &locks {
            let own = claims.get_mut(&lock.key).into_iter().flatten().filter(|claim| claim.owner == owner);
            own.for_each(|claim| claim.owner = *prepared);
        }
        owners.insert(*prepared, Holdings { since: u64::MAX, locks, wait: None });
        *prepared
    }
}
