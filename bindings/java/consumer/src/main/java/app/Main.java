package app;

import java.io.File;
import java.io.IOException;
import wbc.RefusedException;
import wbc.Tables;

/** Calls the native library, which then has to find a class of ours to throw. */
public final class Main {
  public static void main(String[] arguments) throws IOException {
    try (Tables tables = Tables.load(new File(System.getenv("TABLES")))) {
      tables.open(new byte[99], new byte[0]);
    } catch (RefusedException e) {
      System.out.println("works");
    }
  }
}
