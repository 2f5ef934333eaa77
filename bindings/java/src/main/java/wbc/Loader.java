package wbc;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.util.Locale;

/** Finds the native library and loads it. Each failure names its cure. */
final class Loader {
  private static final String NAME = "wbc_jni";
  private static final String COPY_PREFIX = "libwbc-jni-";
  private static final String NAME_A_FILE = "give the library's file with -Dwbc.library=PATH";
  private static final String BUILD_IT =
      "build the jar on this system, with Rust and `mvn install`, or " + NAME_A_FILE;

  private Loader() {}

  static boolean isAndroid() {
    return "Dalvik".equals(System.getProperty("java.vm.name"));
  }

  static void load() {
    // The capitals hide these names from a tool that relocates strings. Naming Failures here also
    // keeps it in a jar that is cut down to the classes in use.
    if (!Native.class.getName().equalsIgnoreCase("WBC.Native")
        || !Failures.class.getName().equalsIgnoreCase("WBC.Failures")) {
      throw new UnsatisfiedLinkError(
          "a tool has renamed wbc's classes, which its native library finds by name: do not"
              + " relocate the package wbc, and give a shrinker the rules in the jar's"
              + " META-INF/proguard/wbc.pro or the AAR's proguard.txt");
    }
    try {
      String file = System.getProperty("wbc.library");
      if (file != null) {
        System.load(new File(file).getAbsolutePath());
      } else if (isAndroid()) {
        loadFromApp();
      } else {
        loadFromJar();
      }
    } catch (RuntimeException e) {
      // Java 8 and Android lack this class.
      if (!e.getClass().getName().equals("java.lang.IllegalCallerException")) {
        throw e;
      }
      throw failure(e, "give Java --enable-native-access=ALL-UNNAMED, or =wbc on the module path");
    }
  }

  private static void loadFromApp() {
    try {
      System.loadLibrary(NAME);
    } catch (UnsatisfiedLinkError e) {
      throw failure(e, "an app needs wbc's AAR, not its jar, and abiFilters must allow this CPU");
    }
  }

  private static void loadFromJar() {
    String name = System.mapLibraryName(NAME);
    try (InputStream library = find(name)) {
      File copy = File.createTempFile(COPY_PREFIX, name);
      try {
        try (OutputStream output = new FileOutputStream(copy)) {
          byte[] buffer = new byte[16 << 10];
          for (int length; (length = library.read(buffer)) >= 0; ) {
            output.write(buffer, 0, length);
          }
        }
        System.load(copy.getAbsolutePath());
      } catch (UnsatisfiedLinkError e) {
        throw failure(
            e,
            "if java.io.tmpdir forbids programs, set it to another folder. If the library is for"
                + " another system or a newer C library, "
                + BUILD_IT);
      } finally {
        if (!copy.delete()) {
          deleteOldCopies(copy.getParentFile());
        }
      }
    } catch (IOException e) {
      throw failure(
          e,
          "set java.io.tmpdir to a folder that can be written, and whose name the locale can"
              + " encode, or "
              + NAME_A_FILE);
    }
  }

  /** A jar has either the library that Maven built with it, or a release's for each system. */
  private static InputStream find(String name) {
    InputStream library = Loader.class.getResourceAsStream("native/local/" + name);
    if (library != null) {
      return library;
    }
    String system = system();
    library = Loader.class.getResourceAsStream("native/" + system + "/" + name);
    if (library == null) {
      throw new UnsatisfiedLinkError(
          "this jar has no native library of wbc for " + system + ": " + BUILD_IT);
    }
    return library;
  }

  private static String system() {
    String os = System.getProperty("os.name").toLowerCase(Locale.ROOT);
    String cpu = System.getProperty("os.arch");
    if (os.startsWith("windows")) {
      os = "windows";
    } else if (os.startsWith("mac")) {
      os = "macos";
    } else if (os.equals("linux") && usesMusl()) {
      os = "linux-musl";
    }
    return os + "-" + (cpu.equals("amd64") ? "x86_64" : cpu);
  }

  /** It asks about this process, since a system can have both C libraries. */
  private static boolean usesMusl() {
    try (BufferedReader maps =
        new BufferedReader(new InputStreamReader(new FileInputStream("/proc/self/maps"), "UTF-8"))) {
      for (String line; (line = maps.readLine()) != null; ) {
        if (line.contains("/ld-musl-")) {
          return true;
        }
      }
      return false;
    } catch (IOException e) {
      // If this is musl after all, loading fails and names the same cure.
      return false;
    }
  }

  /**
   * Windows cannot delete a library that is loaded, so each run deletes those of earlier runs. It
   * spares a recent copy, which another process may be about to load.
   */
  static void deleteOldCopies(File folder) {
    long anHourAgo = System.currentTimeMillis() - 3_600_000;
    File[] copies = folder.listFiles((parent, name) -> name.startsWith(COPY_PREFIX));
    for (File copy : copies == null ? new File[0] : copies) {
      if (copy.lastModified() < anHourAgo) {
        copy.delete();
      }
    }
  }

  private static Error failure(Throwable cause, String cure) {
    Error failure =
        new UnsatisfiedLinkError(
            "cannot load wbc's native library (" + cause.getMessage() + "): " + cure);
    failure.initCause(cause);
    return failure;
  }
}
