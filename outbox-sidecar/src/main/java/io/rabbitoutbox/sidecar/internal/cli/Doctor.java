package io.rabbitoutbox.sidecar.internal.cli;

import io.rabbitoutbox.sidecar.internal.config.Config;
import io.rabbitoutbox.sidecar.internal.config.OutboxConfig;
import io.rabbitoutbox.sidecar.internal.outbox.Connected;
import io.rabbitoutbox.sidecar.internal.outbox.Json;
import io.rabbitoutbox.text.Text;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(description = "Check connections, tables, permissions and topology, and say what to fix.")
final class Doctor implements Action {
    private record Report(boolean ok, List<Examination.Finding> checks) {}

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public int execute(Invocation call) {
        List<Examination.Finding> findings = new ArrayList<>();
        List<OutboxConfig> outboxes = call.outboxes(call.config(Config.Need.DATABASE));
        for (OutboxConfig config : outboxes) {
            try (Connected outbox = new Connected(config)) {
                findings.addAll(new Examination(outbox).run());
            }
        }
        boolean ok = findings.stream().noneMatch(finding -> finding.result().equals(Examination.FAIL));
        if (json) {
            call.out.println(Json.write(new Report(ok, findings)));
        } else {
            for (Examination.Finding finding : findings) {
                String subject = (outboxes.size() > 1 ? finding.outbox() + ": " : "") + finding.subject();
                String result = finding.result().replace(Examination.FAIL, "FAIL");
                call.out.printf("%-4s  %s%n", result, Terminal.lines(subject + ": " + finding.detail()));
                if (!finding.fix().isEmpty()) {
                    call.out.println("      " + Text.line(finding.fix()));
                }
            }
        }
        return ok ? Cli.DONE : Cli.FAILED;
    }
}
