package io.rabbitoutbox.spring;

import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import java.util.UUID;
import org.springframework.data.domain.AbstractAggregateRoot;

@Entity
public class Note extends AbstractAggregateRoot<Note> {
    @Id
    @GeneratedValue(strategy = GenerationType.UUID)
    UUID id;

    @Column(unique = true)
    String text;

    static Note of(String text) {
        Note note = new Note();
        note.text = text;
        return note;
    }

    Note raising(Object event) {
        return andEvent(event);
    }
}
