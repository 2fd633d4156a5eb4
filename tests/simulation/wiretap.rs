//! A host whose links are listened to. It delays and damages their frames, and enters them in the books.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use fanin::host::sim::Simulation;
use fanin::model::Random;
use fanin::runtime::{ChannelEnd, Clock, Frame, Host, Link};
use fanin::types::{Error, Result, SqlState};
use futures::stream::LocalBoxStream;

use crate::books::{Books, ShardBooks, WorkerBooks};

/// What the world does to the engine, which must bear it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Faults {
    /// What happens to the frame of this number, counted over all links in both directions.
    pub damage: Option<(Damage, usize)>,
    /// How many more workers can be started.
    pub workers_allowed: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Damage {
    /// The far end dies.
    Cut,
    Garble,
    Truncate,
}

/// What a bug in the engine would do, to prove that the harness notices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Defect {
    LostWakeUp,
    DoubledBatch,
    StaleRow,
    LeakedCredit,
    MissedCancel,
}

pub struct World {
    pub simulation: Simulation,
    pub faults: Cell<Faults>,
    pub defect: Cell<Option<Defect>>,
    /// Whether the statement has been told to stop.
    pub is_cancelled: Cell<bool>,
    random: RefCell<Random>,
    taps: RefCell<Vec<Weak<Tap>>>,
}

impl World {
    pub fn new(simulation: Simulation, seed: u64) -> Rc<World> {
        let (faults, defect, is_cancelled, taps) = Default::default();
        Rc::new(World { simulation, faults, defect, is_cancelled, random: Random(!seed).into(), taps })
    }

    /// What the links that are still open are owed, once all has gone quiet.
    pub fn debts(&self) -> Vec<String> {
        self.taps.borrow().iter().filter_map(Weak::upgrade).filter_map(|tap| tap.debt()).collect()
    }

    fn delay(&self, micros: &[u64]) -> Duration {
        Duration::from_micros(self.random.borrow_mut().pick(micros))
    }

    pub fn has(&self, defect: Defect) -> bool {
        self.defect.get() == Some(defect)
    }

    /// Counts a frame, and damages it if its turn has come. `None` is the end of the link.
    fn carry(&self, mut frame: Vec<u8>) -> Option<Vec<u8>> {
        let mut faults = self.faults.get();
        let due = faults.damage.take_if(|(_, number)| *number == 0);
        faults.damage.iter_mut().for_each(|(_, number)| *number -= 1);
        self.faults.set(faults);
        match due {
            Some((Damage::Cut, _)) => return None,
            Some((Damage::Garble, _)) => frame[1..].fill(0xFF),
            // Half may fall just where the rows begin, which only a carrier's own length would show.
            Some((Damage::Truncate, _)) => frame.truncate(if frame.len() > 64 { frame.len() / 2 } else { 1 }),
            None => {}
        }
        Some(frame)
    }
}

pub struct TappedHost(pub Rc<World>);

impl TappedHost {
    fn tap(&self, link: Rc<dyn Link>, books: Books) -> Rc<dyn Link> {
        let (arrived, reader) = Default::default();
        let tap = Rc::new(Tap { world: self.0.clone(), link: Some(link).into(), books: books.into(), arrived, reader });
        self.0.taps.borrow_mut().push(Rc::downgrade(&tap));
        tap
    }
}

impl Host for TappedHost {
    fn clock(&self) -> Rc<dyn Clock> {
        self.0.simulation.clock()
    }

    fn connect(&self, url: Option<&str>) -> Result<Rc<dyn Link>> {
        Ok(self.tap(self.0.simulation.connect(url)?, Books::Shard(ShardBooks::default())))
    }

    fn start_worker(&self) -> Result<Rc<dyn Link>> {
        let (world, faults) = (&self.0, self.0.faults.get());
        if faults.workers_allowed == Some(0) {
            return Err(Error::new(SqlState::INSUFFICIENT_RESOURCES, "no more workers"));
        }
        world.faults.set(Faults { workers_allowed: faults.workers_allowed.map(|left| left - 1), ..faults });
        let link = world.simulation.start_worker_with(world.delay(&[0, 0, 200, 15_000]), world.delay(&[0, 30, 400]));
        Ok(self.tap(link, Books::Worker(WorkerBooks::default())))
    }

    /// Some workers have to reach each other through their leader.
    fn channel(&self) -> Option<[ChannelEnd; 2]> {
        self.0.simulation.channel().filter(|_| self.0.random.borrow_mut().percent(70))
    }

    fn read_file(&self, name: &str) -> LocalBoxStream<'static, Result<Vec<u8>>> {
        self.0.simulation.read_file(name)
    }

    fn import_file(&self, name: &str, request: Vec<u8>) -> LocalBoxStream<'static, Result<Vec<u8>>> {
        self.0.simulation.import_file(name, request)
    }

    fn cores(&self) -> u32 {
        self.0.simulation.cores()
    }

    fn simulate_cores(&self, cores: u32) {
        self.0.simulation.simulate_cores(cores);
    }

    fn is_simulated(&self) -> bool {
        true
    }

    fn wall_time(&self) -> i64 {
        self.0.simulation.wall_time()
    }
}

/// The coordinator's end of a link.
struct Tap {
    world: Rc<World>,
    /// `None` once either end has died.
    link: RefCell<Option<Rc<dyn Link>>>,
    books: RefCell<Books>,
    arrived: RefCell<VecDeque<Frame>>,
    reader: Cell<Option<Waker>>,
}

impl Tap {
    /// Takes in all that has arrived, whether or not the engine wants it yet.
    fn listen(&self, cx: &mut Context<'_>) {
        let mut link = self.link.borrow_mut();
        while let Some(Poll::Ready(frame)) = link.as_ref().map(|link| link.poll_receive(cx)) {
            let Ok(Frame { bytes, arrived, .. }) = frame else { return *link = None };
            for bytes in self.books.borrow_mut().received(bytes, &self.world) {
                let Some(bytes) = self.world.carry(bytes) else { return *link = None };
                self.arrived.borrow_mut().push_back(Frame { bytes, arrived });
            }
        }
    }

    fn debt(&self) -> Option<String> {
        self.listen(&mut Context::from_waker(Waker::noop()));
        self.link.borrow().as_ref().and_then(|_| self.books.borrow().debt())
    }
}

impl Link for Tap {
    fn send(&self, frame: Vec<u8>) {
        // The coordinator stalls now and then, which shuffles the order of events.
        self.world.simulation.clock().charge(self.world.delay(&[0, 0, 0, 0, 0, 0, 20, 300]));
        if self.books.borrow_mut().sent(&frame, &self.world) {
            match self.world.carry(frame) {
                Some(frame) => self.link.borrow().iter().for_each(|link| link.send(frame.clone())),
                None => {
                    self.link.take();
                    self.reader.take().into_iter().for_each(Waker::wake);
                }
            }
        }
    }

    fn hand_over(&self, end: ChannelEnd) {
        if let Some(link) = &*self.link.borrow() {
            link.hand_over(end);
        }
    }

    fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<Result<Frame>> {
        self.reader.set(Some(cx.waker().clone()));
        match self.world.has(Defect::LostWakeUp) && self.world.random.borrow_mut().percent(5) {
            true => self.listen(&mut Context::from_waker(Waker::noop())),
            false => self.listen(cx),
        }
        match self.arrived.borrow_mut().pop_front() {
            Some(frame) => Poll::Ready(Ok(frame)),
            None if self.link.borrow().is_some() => Poll::Pending,
            None => Poll::Ready(Err(Error::new(SqlState::CONNECTION_FAILURE, "the link was cut"))),
        }
    }
}
