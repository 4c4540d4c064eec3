package io.rabbitoutbox.sidecar.policy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.amqp.Inspector.Role;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.sidecar.config.OutboxConfig;
import io.rabbitoutbox.sidecar.policy.PolicyReport.Risk;
import io.rabbitoutbox.sidecar.text.Json;
import io.rabbitoutbox.sidecar.text.Parse;
import io.rabbitoutbox.topology.Binding;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Checks the policies and bindings of an outbox's queues and exchanges through the management API. It changes nothing. */
public final class PolicyCheck {
    private static final int NAMES_SHOWN = 5;

    private record Cause(String policy, String setting, QueuePolicy.Harm harm) {}

    private final OutboxConfig config;
    private final ManagementApi api;
    private final Map<String, JsonNode> allQueues;
    private final Map<String, JsonNode> allExchanges;
    private final List<JsonNode> bindings = new ArrayList<>();
    private final Map<String, Role> queues = new TreeMap<>();
    private final Set<String> exchanges = new TreeSet<>();

    /** Capture queues and delay rungs, which are each filled by an exchange of the same name. */
    private final Set<String> behindFanout = new TreeSet<>();

    private final Map<String, Optional<JsonNode>> operatorPolicies = new HashMap<>();
    private final List<Risk> risks = new ArrayList<>();

    private PolicyCheck(OutboxConfig config) {
        this.config = config;
        api = new ManagementApi(config.broker.orElseThrow());
        allQueues = byName(api.list(
                "queues",
                "name",
                "type",
                "arguments",
                "policy",
                "operator_policy",
                "effective_policy_definition",
                "messages_unacknowledged"));
        allExchanges = byName(api.list("exchanges", "name", "type", "arguments", "policy"));
        api.list("bindings", "source", "destination", "destination_type", "routing_key", "arguments")
                .forEach(bindings::add);
        // Every queue is bound to the default exchange.
        bindings.removeIf(binding -> binding.path("source").asText().isEmpty());
    }

    /**
     * Checks what is configured, and these work queues of subscriptions and the exchanges of these destinations.
     *
     * @throws io.rabbitoutbox.OutboxException if the API is away or refuses
     */
    public static PolicyReport read(
            OutboxConfig config, Collection<String> subscriptions, Collection<String> destinations) {
        PolicyCheck check = new PolicyCheck(config);
        check.select(subscriptions, destinations);
        check.checkQueuePolicies();
        check.exchanges.forEach(check::checkExchangePolicy);
        check.checkBindings(subscriptions);
        check.risks.sort(Comparator.comparing(Risk::severe).reversed());
        return new PolicyReport(check.risks, check.unacknowledged());
    }

    private void select(Collection<String> subscriptions, Collection<String> destinations) {
        Set<String> work = new TreeSet<>(subscriptions);
        work.addAll(config.settings.watchedQueues);
        config.topology.queues().forEach(queue -> work.add(queue.bound().name()));
        work.forEach(name ->
                Inspector.ofQueue(name, delaysBeside(name)).forEach(queue -> queues.put(queue.name(), queue.role())));

        exchanges.addAll(destinations);
        exchanges.addAll(config.settings.watchedExchanges);
        config.topology.exchanges().forEach(exchange -> exchanges.add(exchange.name()));
        work.stream()
                .flatMap(this::bindingsTo)
                .forEach(binding -> exchanges.add(binding.path("source").asText()));
        exchanges.retainAll(allExchanges.keySet());
        exchanges.remove("");
        for (String name : exchanges) {
            for (Inspector.Queue queue : Inspector.ofExchange(name, delaysBeside(name))) {
                queues.put(queue.name(), queue.role());
                if (queue.role() != Role.DEAD) {
                    behindFanout.add(queue.name());
                }
            }
        }
        queues.keySet().retainAll(allQueues.keySet());
        behindFanout.retainAll(allQueues.keySet());
    }

    /** The names of retry and delay queues end in their delay, so the delays can be read from the list of all queues. */
    private List<Duration> delaysBeside(String owner) {
        return allQueues.keySet().stream()
                .filter(name -> name.startsWith(owner + "."))
                .map(name -> name.substring(name.lastIndexOf('.') + 1))
                .filter(Parse::isDuration)
                .map(Parse::duration)
                .toList();
    }

    private void checkQueuePolicies() {
        Map<Cause, List<String>> affected = new LinkedHashMap<>();
        queues.forEach((name, role) -> {
            JsonNode queue = allQueues.getOrDefault(name, MissingNode.getInstance());
            JsonNode merged = queue.path("effective_policy_definition");
            QueuePolicy policy = new QueuePolicy(
                    role,
                    queue.path("type").asText().equals("quorum"),
                    queue.path("arguments"),
                    merged,
                    () -> api.brokerVersion().startsWith("3."));
            merged.fieldNames()
                    .forEachRemaining(key -> policy.harmOf(key)
                            .ifPresent(harm -> affected.computeIfAbsent(
                                            new Cause(origin(queue, key), key + " to " + merged.path(key), harm),
                                            cause -> new ArrayList<>())
                                    .add(name)));
        });
        affected.forEach((cause, names) -> risks.add(new Risk(
                cause.harm.severe(),
                cause.policy,
                "it sets " + cause.setting + " on " + listed(names) + ". " + cause.harm.effect() + ".",
                "Take that key out of it, or make its pattern leave those queues out.")));
    }

    /** Names both if the queue has a policy and an operator policy, and the login may not read which has the key. */
    private String origin(JsonNode queue, String key) {
        String ordinary = queue.path("policy").asText("");
        String operators = queue.path("operator_policy").asText("");
        String first = "policy " + Printable.quote(ordinary);
        String second = "operator policy " + Printable.quote(operators);
        if (ordinary.isEmpty() || operators.isEmpty()) {
            return operators.isEmpty() ? first : second;
        }
        return operatorPolicies
                .computeIfAbsent(operators, name -> api.definition("operator-policies", name))
                .map(set -> set.path(key)
                                .equals(queue.path("effective_policy_definition")
                                        .path(key))
                        ? second
                        : first)
                .orElse(first + " or " + second);
    }

    /** An alternate exchange keeps the broker from returning what it cannot route. An argument wins over the policy. */
    private void checkExchangePolicy(String name) {
        JsonNode exchange = allExchanges.getOrDefault(name, MissingNode.getInstance());
        String policy = exchange.path("policy").asText("");
        boolean discards = config.topology.exchanges().stream()
                .anyMatch(ours -> ours.name().equals(name) && ours.unroutable() == Unroutable.DISCARD);
        if (policy.isEmpty() || discards || exchange.path("arguments").has("alternate-exchange")) {
            return;
        }
        Optional<JsonNode> definition = api.definition("policies", policy);
        String subject = "policy " + Printable.quote(policy);
        if (definition.isEmpty()) {
            risks.add(new Risk(
                    false,
                    subject,
                    "it applies to exchange " + Printable.quote(name) + ", and this login may not read it.",
                    "Check that it sets no alternate-exchange, or give the user the tag policymaker."));
        } else if (definition.get().has("alternate-exchange")) {
            boolean retries = config.topology.exchanges().stream()
                    .anyMatch(ours -> ours.name().equals(name) && ours.kind() != Exchange.Kind.EXISTING);
            risks.add(new Risk(
                    retries,
                    subject,
                    "it sets alternate-exchange to " + definition.get().path("alternate-exchange") + " on exchange "
                            + Printable.quote(name)
                            + ". Unroutable messages go there, and are neither retried nor parked.",
                    "Take that key out of it, or make its pattern leave the exchange out."));
        }
    }

    private void checkBindings(Collection<String> subscriptions) {
        for (String name : behindFanout) {
            if (bindingsTo(name)
                    .noneMatch(found -> found.path("source").asText().equals(name))) {
                missingBinding(true, name, "it is not bound to exchange " + Printable.quote(name));
            }
        }
        config.topology.queues().forEach(queue -> checkDeclaredBindings(queue.bound()));
        Stream.concat(subscriptions.stream(), config.settings.watchedQueues.stream())
                .distinct()
                .filter(name ->
                        queues.containsKey(name) && bindingsTo(name).findAny().isEmpty())
                .forEach(name ->
                        missingBinding(false, name, "it has no binding, so only the default exchange reaches it"));
        for (String name : exchanges) {
            if (bindings.stream()
                    .noneMatch(found -> found.path("source").asText().equals(name))) {
                risks.add(new Risk(
                        false,
                        "exchange " + Printable.quote(name),
                        "nothing is bound to it, so it can route no message.",
                        "Start its subscribers, or bind their queues."));
            }
        }
    }

    private void checkDeclaredBindings(WorkQueue queue) {
        for (Binding wanted : queues.containsKey(queue.name()) ? queue.bindings() : List.<Binding>of()) {
            if (bindingsTo(queue.name()).noneMatch(found -> isSame(wanted, found))) {
                missingBinding(
                        true,
                        queue.name(),
                        "it is not bound to " + wanted.exchange() + " with "
                                + (wanted.arguments().isEmpty()
                                        ? "the key " + Printable.quote(wanted.key())
                                        : "the headers " + Json.write(new TreeMap<>(wanted.arguments()))));
            }
        }
    }

    private static boolean isSame(Binding wanted, JsonNode found) {
        JsonNode arguments = found.path("arguments");
        return found.path("source").asText().equals(wanted.exchange().name())
                && found.path("routing_key").asText().equals(wanted.key())
                && (wanted.arguments().isEmpty()
                        ? arguments.isEmpty()
                        : arguments.equals(Json.MAPPER.valueToTree(wanted.arguments())));
    }

    private void missingBinding(boolean severe, String queue, String detail) {
        risks.add(new Risk(
                severe,
                "queue " + Printable.quote(queue),
                detail + ".",
                "Start what declares it, with a login that may configure, or add the binding."));
    }

    private Stream<JsonNode> bindingsTo(String queue) {
        return bindings.stream()
                .filter(binding -> binding.path("destination_type").asText().equals("queue")
                        && binding.path("destination").asText().equals(queue));
    }

    private Map<String, Long> unacknowledged() {
        Map<String, Long> counts = new TreeMap<>();
        allQueues.forEach((name, queue) -> {
            if (queues.containsKey(name)
                    && queue.path("messages_unacknowledged").isNumber()) {
                counts.put(name, queue.path("messages_unacknowledged").asLong());
            }
        });
        return counts;
    }

    private static String listed(List<String> names) {
        return names.stream().limit(NAMES_SHOWN).map(Printable::quote).collect(Collectors.joining(", "))
                + (names.size() > NAMES_SHOWN ? " and " + (names.size() - NAMES_SHOWN) + " more" : "");
    }

    private static Map<String, JsonNode> byName(JsonNode list) {
        Map<String, JsonNode> named = new HashMap<>();
        list.forEach(item -> named.put(item.path("name").asText(), item));
        return named;
    }
}
