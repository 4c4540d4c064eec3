package io.rabbitoutbox.spring;

@Entity
public class Note {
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
}
