package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.sidecar.cli.options.Invocation;
import io.rabbitoutbox.sidecar.config.Config;
import io.rabbitoutbox.sidecar.config.OutboxConfig;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.text.Json;
import io.rabbitoutbox.sidecar.text.Terminal;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

@Command(name = "doctor", description = "Check connections, tables, permissions and topology, and say what to fix.")
final class Doctor implements Action {
    private record Report(boolean ok, List<DoctorChecks.Finding> checks) {}

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public int execute(Invocation call) {
        List<DoctorChecks.Finding> findings = new ArrayList<>();
        List<OutboxConfig> outboxes = call.outboxes(call.config(Config.Need.DATABASE));
        for (OutboxConfig config : outboxes) {
            try (Connections outbox = new Connections(config)) {
                findings.addAll(new DoctorChecks(outbox).run());
            }
        }
        boolean ok = findings.stream().noneMatch(finding -> finding.result().equals(DoctorChecks.FAIL));
        if (json) {
            call.out.println(Json.write(new Report(ok, findings)));
        } else {
            for (DoctorChecks.Finding finding : findings) {
                String subject = (outboxes.size() > 1 ? finding.outbox() + ": " : "") + finding.subject();
                String result = finding.result().replace(DoctorChecks.FAIL, "FAIL");
                call.out.printf("%-4s  %s%n", result, Terminal.lines(subject + ": " + finding.detail()));
                if (!finding.fix().isEmpty()) {
                    call.out.println("      " + Printable.line(finding.fix()));
                }
            }
        }
        return ok ? ExitCode.OK : ExitCode.SOFTWARE;
    }
}
