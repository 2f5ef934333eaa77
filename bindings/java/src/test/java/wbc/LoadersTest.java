package wbc;

import static org.junit.jupiter.api.Assertions.*;

import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoadersTest {
  private static final URL[] CLASSES = {
    Tables.class.getProtectionDomain().getCodeSource().getLocation()
  };

  @TempDir Path folder;

  /** Loads afresh from a jar whose only library, which is this machine's, is in one folder. */
  private static void loadFrom(String system, Map<String, String> properties) throws Exception {
    String name = System.mapLibraryName("wbc_jni");
    var saved = (Properties) System.getProperties().clone();
    try (var loader =
        new URLClassLoader(CLASSES, null) {
          @Override
          public InputStream getResourceAsStream(String path) {
            return path.equals("wbc/native/" + system + "/" + name)
                ? super.getResourceAsStream("wbc/native/local/" + name)
                : null;
          }
        }) {
      System.getProperties().putAll(properties);
      Class.forName("wbc.Native", true, loader);
    } finally {
      System.setProperties(saved);
    }
  }

  private static String refusal(String system, Map<String, String> properties) {
    return assertThrows(UnsatisfiedLinkError.class, () -> loadFrom(system, properties))
        .getMessage();
  }

  @ParameterizedTest
  @CsvSource({
    "Linux, amd64, linux-x86_64",
    "Linux, aarch64, linux-aarch64",
    "Mac OS X, x86_64, macos-x86_64",
    "Mac OS X, aarch64, macos-aarch64",
    "Windows 11, amd64, windows-x86_64",
    "Windows Server 2022, amd64, windows-x86_64",
  })
  void eachDesktopGetsItsOwnLibrary(String os, String cpu, String system) throws Exception {
    loadFrom(system, Map.of("os.name", os, "os.arch", cpu));
  }

  @ParameterizedTest
  @CsvSource({"FreeBSD, amd64, freebsd-x86_64", "Linux, riscv64, linux-riscv64"})
  void anotherSystemIsToldToBuildTheJar(String os, String cpu, String system) {
    String said = refusal("linux-x86_64", Map.of("os.name", os, "os.arch", cpu));
    assertTrue(said.contains(system + ": build the jar"), said);
  }

  @Test
  void anAppWithTheJarIsToldOfTheAar() {
    String said = refusal("local", Map.of("java.vm.name", "Dalvik"));
    assertTrue(said.contains("needs wbc's AAR"), said);
  }

  @Test
  void onlyOldCopiesOfTheLibraryAreDeleted() throws Exception {
    for (String name : Set.of("libwbc-jni-1wbc_jni.dll", "wbc_jni.dll")) {
      assertTrue(Files.createFile(folder.resolve(name)).toFile().setLastModified(1000));
    }
    Files.createFile(folder.resolve("libwbc-jni-2wbc_jni.dll"));
    Loader.deleteOldCopies(folder.toFile());
    assertEquals(Set.of("libwbc-jni-2wbc_jni.dll", "wbc_jni.dll"), Set.of(folder.toFile().list()));
  }

  /** As in a server with two web apps. */
  @Test
  void eachClassLoaderGetsItsOwnLibraryAndExceptions() throws Exception {
    for (int app = 0; app < 2; app++) {
      try (var loader = new URLClassLoader(CLASSES, null)) {
        var load = loader.loadClass("wbc.Tables").getMethod("load", byte[].class);
        ((AutoCloseable) load.invoke(null, Fixtures.frozen("spnbox-8.tables"))).close();
        var thrown =
            assertThrows(InvocationTargetException.class, () -> load.invoke(null, new byte[9]));
        assertSame(loader.loadClass("wbc.RefusedException"), thrown.getCause().getClass());
      }
    }
  }
}
