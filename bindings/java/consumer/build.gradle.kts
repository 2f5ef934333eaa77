plugins { application }

repositories { mavenLocal() }

dependencies { implementation("wbc:wbc:${System.getenv("VERSION")}") }

application { mainClass = "app.Main" }
