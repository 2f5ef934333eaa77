import static java.lang.System.getenv;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import android.content.Context;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLConnection;
import java.util.Arrays;
import kotlin.Unit;
import kotlin.jvm.functions.Function1;
import wbc.CompactMessages;
import wbc.Device;
import wbc.DeviceOptions;
import wbc.NeedsAdmissionException;
import wbc.RangeInputStream;
import wbc.RangeSource;
import wbc.RecordException;
import wbc.RefusedException;
import wbc.SealingOutputStream;
import wbc.Tables;
import wbc.Transport;
import wbc.WbcException;

/** What R8 shrinks together with the library. Its inputs are files in the working folder. */
public final class App {
  private static final byte[] FILM = "film".getBytes(UTF_8);

  private App() {}

  public static void tablesAndStreams() throws IOException {
    byte[] plain = read("plain");
    byte[] sealed = read("sealed");
    try (Tables loaded = Tables.load(new File("tables"));
        Tables stored = Tables.onStorage(new File("tables"))) {
      assertArrayEquals(plain, loaded.open(sealed, FILM));
      assertArrayEquals(plain, read(stored.openStream(new ByteArrayInputStream(sealed), FILM)));
      try (SealingOutputStream reply = stored.sealStream(new FileOutputStream("reply"), FILM)) {
        reply.write(plain);
        reply.finish();
      }
      sealed[sealed.length - 1] ^= 1;
      WbcException refusal = assertThrows(RefusedException.class, () -> loaded.open(sealed, FILM));
      assertEquals("refused", refusal.kind().toString());
    }
  }

  public static void ranges() throws IOException {
    byte[] plain = read("plain");
    try (Tables tables = Tables.load(new File("tables"));
        FileInputStream file = new FileInputStream("sealed")) {
      RangeInputStream ranges = tables.openRanges(RangeSource.of(file.getChannel()), FILM);
      ranges.select(65_000, 2000);
      assertArrayEquals(Arrays.copyOfRange(plain, 65_000, 67_000), read(ranges));
    }
    // The manual's Kotlin.
    byte[] scene = ManualKt.scene(new File("tables"), film(), read("licence"));
    assertArrayEquals(Arrays.copyOfRange(plain, plain.length / 2, plain.length / 2 + 1000), scene);
  }

  public static void records(Context context) throws IOException {
    byte[] first;
    try (Tables tables = Tables.load(new File("tables"))) {
      try (SqliteRecordStore store = new SqliteRecordStore(context);
          CompactMessages messages = tables.messages(store)) {
        assertThrows(RecordException.class, () -> messages.seal(FILM, FILM));
        messages.provision();
        first = messages.seal(FILM, FILM);

        assertTrue(store.replace("slot", null, FILM));
        assertFalse(store.replace("slot", null, first));
        assertFalse(store.replace("slot", first, first));
        assertTrue(store.replace("slot", FILM, FILM));
      }
      try (SqliteRecordStore store = new SqliteRecordStore(context);
          CompactMessages messages = tables.messages(store)) {
        assertFalse(Arrays.equals(first, messages.seal(FILM, FILM)));
        assertThrows(IllegalStateException.class, messages::provision);
      }
    }
  }

  public static void enrolWithKeyInFolder(Context context, String name) throws IOException {
    long[] done = {0};
    DeviceOptions options = new DeviceOptions().keyInFolder().onProgress((now, all) -> done[0] = now);
    Transport gateway = Transport.of(getenv("GATEWAY"));
    try (Device device = new Device(gateway, name, getenv("ANCHOR"), folder(context), options)) {
      device.enrol(key -> logIn(name, key));
      assertTrue(done[0] > 0);
      byte[] plain = read("plain");
      assertArrayEquals(plain, read(device.callStream("echo", new ByteArrayInputStream(plain))));
      byte[] licence = device.call("licence", FILM).body();
      assertArrayEquals(plain, read(device.openContent(RangeSource.of(film()), licence, FILM)));
    }
  }

  public static void enrol(Context context, String name) throws IOException {
    Function1<String, Unit> logIn =
        key -> {
          logIn(name, key);
          return Unit.INSTANCE;
        };
    String reply = ManualKt.order(context, getenv("GATEWAY"), name, getenv("ANCHOR"), logIn);
    assertEquals("two coffees", reply);
  }

  public static String call(Context context, String name) throws IOException {
    try (Device device = new Device(getenv("GATEWAY"), name, getenv("ANCHOR"), folder(context))) {
      return new String(device.call("echo", "answered".getBytes(UTF_8)).body(), UTF_8);
    } catch (NeedsAdmissionException e) {
      return e.code();
    }
  }

  public static File folder(Context context) {
    return new File(context.getNoBackupFilesDir(), "wbc");
  }

  private static URL film() throws IOException {
    return new URL(getenv("CONTROL") + "/contents/film");
  }

  private static void logIn(String name, String key) {
    try {
      URLConnection login = new URL(getenv("LOGIN") + "/" + name).openConnection();
      login.setDoOutput(true);
      login.getOutputStream().write(key.getBytes(UTF_8));
      login.getInputStream().close();
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  private static byte[] read(String file) throws IOException {
    return read(new FileInputStream(file));
  }

  private static byte[] read(InputStream input) throws IOException {
    try (InputStream closing = input) {
      ByteArrayOutputStream all = new ByteArrayOutputStream();
      byte[] buffer = new byte[4096];
      for (int length; (length = closing.read(buffer)) >= 0; ) {
        all.write(buffer, 0, length);
      }
      return all.toByteArray();
    }
  }
}
