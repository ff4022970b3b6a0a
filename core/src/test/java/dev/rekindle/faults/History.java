package dev.rekindle.faults;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.rekindle.faults.Op.Kind;
import dev.rekindle.faults.Op.Outcome;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The source of versions and the record of what happened, in one file that all processes map. What
 * a process wrote there survives its SIGKILL, and an operation is recorded before it is started, so
 * nothing that reached Redis is missing.
 */
@SuppressWarnings("EnumOrdinal") // The file lasts for one run of one build.
final class History {
  private static final VarHandle INTS =
      MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());
  private static final Kind[] KINDS = Kind.values();
  private static final Outcome[] OUTCOMES = Outcome.values();
  private static final Subject[] SUBJECTS = Subject.values();

  private static final int CAPACITY = 6_000_000;
  private static final int RECORD = 48;

  // The header's fields.
  private static final int COUNT = 0;
  private static final int ORIGIN = 8;

  // A record's fields. KIND and OUTCOME are written last, and make the others valid.
  private static final int KIND = 0;
  private static final int OUTCOME = 4;
  private static final int WORKER = 8;
  private static final int SUBJECT = 12;
  private static final int KEY = 16;
  private static final int VALUE = 20;
  private static final int START = 24;
  private static final int END = 32;
  private static final int DETAIL = 40;

  private final ByteBuffer file;
  private final long origin;

  History(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path, CREATE, READ, WRITE)) {
      file =
          channel
              .map(FileChannel.MapMode.READ_WRITE, 0, offset(CAPACITY))
              .order(ByteOrder.nativeOrder());
    }
    if (file.getLong(ORIGIN) == 0) {
      file.putLong(ORIGIN, System.nanoTime());
    }
    origin = file.getLong(ORIGIN);
  }

  /** Returns the nanoseconds since the history was created. */
  long now() {
    return System.nanoTime() - origin;
  }

  int size() {
    return (int) INTS.getVolatile(file, COUNT);
  }

  /** Leaves room for the loads and events that follow from calls already made. */
  boolean isNearlyFull() {
    return size() > CAPACITY * 9L / 10;
  }

  /** Takes the next version, and records that an operation is about to start. */
  int begin(Kind kind, int worker, Subject subject, int key, long start, int value, long detail) {
    int id = (int) INTS.getAndAdd(file, COUNT, 1);
    int at = offset(id);
    file.putInt(at + WORKER, worker).putInt(at + SUBJECT, subject.ordinal()).putInt(at + KEY, key);
    file.putLong(at + START, start).putInt(at + VALUE, value).putLong(at + DETAIL, detail);
    INTS.setRelease(file, at + KIND, kind.ordinal() + 1);
    return id;
  }

  void answer(int id, int value) {
    file.putInt(offset(id) + VALUE, value);
  }

  /** Records an operation's first outcome, and ignores later ones. */
  void end(int id, Outcome outcome) {
    int at = offset(id);
    if ((int) INTS.getAcquire(file, at + OUTCOME) == Outcome.UNFINISHED.ordinal()) {
      file.putLong(at + END, now());
      INTS.setRelease(file, at + OUTCOME, outcome.ordinal());
    }
  }

  /** Records a period from {@code start} until now. */
  void period(Kind kind, int worker, long start) {
    period(kind, worker, Subject.PLAIN, start);
  }

  /** The same, for one cache. */
  void period(Kind kind, int worker, Subject subject, long start) {
    end(begin(kind, worker, subject, Op.NONE, start, Op.NONE, 0), Outcome.OK);
  }

  /** Reads the records, once no process writes any more. */
  List<Op> read() {
    List<Op> ops = new ArrayList<>(size());
    for (int id = 0; id < size(); id++) {
      int at = offset(id);
      if (file.getInt(at + KIND) != 0) {
        Outcome outcome = OUTCOMES[file.getInt(at + OUTCOME)];
        ops.add(
            new Op(
                id,
                KINDS[file.getInt(at + KIND) - 1],
                file.getInt(at + WORKER),
                SUBJECTS[file.getInt(at + SUBJECT)],
                file.getInt(at + KEY),
                file.getLong(at + START),
                outcome == Outcome.UNFINISHED ? Timeline.NEVER : file.getLong(at + END),
                outcome,
                file.getInt(at + VALUE),
                file.getLong(at + DETAIL)));
      }
    }
    return ops;
  }

  private static int offset(int id) {
    return (id + 1) * RECORD;
  }
}
